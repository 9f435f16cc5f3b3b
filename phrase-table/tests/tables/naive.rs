//! A reference implementation of training that follows the definitions directly.

use std::collections::BTreeMap;
use std::ops::Range;

use polyseme_text::{Bitext, Corpus, Link};

use crate::support::{Entries, Entry};

pub fn find_consistent_spans(
    lens: [usize; 2],
    links: &[Link],
    max_len: usize,
) -> Vec<[Range<usize>; 2]> {
    let spans = |len| {
        (0..len).flat_map(move |start| (start + 1..=len).take(max_len).map(move |end| start..end))
    };
    let all = spans(lens[0])
        .flat_map(|source| spans(lens[1]).map(move |target| [source.clone(), target]));
    let consistent = all.filter(|[source, target]| {
        let mut inside = links.iter().map(|link| {
            (source.contains(&link.source.into()), target.contains(&link.target.into()))
        });
        inside.clone().all(|(f, e)| f == e) && inside.any(|(f, _)| f)
    });
    consistent.collect()
}

#[derive(Default)]
pub struct Pair {
    alignments: BTreeMap<Vec<Link>, u32>,
    orientations: [u32; 6],
}

impl Pair {
    fn count(&self) -> u32 {
        self.alignments.values().sum()
    }

    /// Whether several alignments tie for the highest count.
    pub fn is_tied(&self) -> bool {
        let max_count = self.alignments.values().max();
        self.alignments.values().filter(|&count| Some(count) == max_count).count() > 1
    }

    /// The most frequent alignment, for the `len` words of one side.
    fn best(&self, side: usize, len: usize) -> &[Link] {
        let sets =
            |links| Vec::from_iter((0..len).map(|word| get_aligned_positions(links, side, word)));
        self.alignments.iter().max_by_key(|&(links, count)| (count, sets(links))).unwrap().0
    }
}

/// The positions that a word of one side is linked to.
fn get_aligned_positions(links: &[Link], side: usize, word: usize) -> Vec<usize> {
    let ends = links.iter().map(|link| [link.source, link.target].map(usize::from));
    ends.filter(|ends| ends[side] == word).map(|ends| ends[1 - side]).collect()
}

fn get_sentences(bitext: &Bitext, index: usize) -> [&[u32]; 2] {
    [bitext.source.sentence(index), bitext.target.sentence(index)]
}

pub fn extract(bitext: &Bitext, max_len: usize) -> BTreeMap<[&[u32]; 2], Pair> {
    let mut pairs = BTreeMap::<_, Pair>::new();
    for (index, links) in bitext.alignments.iter().enumerate() {
        let words = get_sentences(bitext, index);
        let lens = words.map(<[u32]>::len);
        // Positions count from 1 here, so that both corners have one.
        let is_linked = |f: usize, e: usize| {
            [f, e] == [0, 0]
                || [f, e] == lens.map(|len| len + 1)
                || f > 0 && e > 0 && get_aligned_positions(links, 0, f - 1).contains(&(e - 1))
        };
        let class = |monotone, swap| if monotone == swap { 2 } else { usize::from(swap) };
        for [f, e] in find_consistent_spans(lens, links, max_len) {
            let pair = pairs.entry([&words[0][f.clone()], &words[1][e.clone()]]).or_default();
            let inner = links.iter().filter(|link| f.contains(&link.source.into()));
            let shift = |link: &Link| Link {
                source: link.source - f.start as u16,
                target: link.target - e.start as u16,
            };
            *pair.alignments.entry(inner.map(shift).collect()).or_default() += 1;
            pair.orientations[class(is_linked(f.start, e.start), is_linked(f.end + 1, e.start))] +=
                1;
            pair.orientations
                [3 + class(is_linked(f.end + 1, e.end + 1), is_linked(f.start, e.end + 1))] += 1;
        }
    }
    pairs
}

/// The lexical weight of one side of a pair given the other.
fn build_lexical_model(bitext: &Bitext, side: usize) -> impl Fn([&[u32]; 2], &[Link]) -> f64 {
    let (mut joint, mut totals) = (BTreeMap::<_, f64>::new(), BTreeMap::<_, f64>::new());
    for (index, links) in bitext.alignments.iter().enumerate() {
        let words = get_sentences(bitext, index);
        for (position, &word) in words[side].iter().enumerate() {
            for given in get_aligned_words(words, links, side, position) {
                *joint.entry((word, given)).or_default() += 1.0;
                *totals.entry(given).or_default() += 1.0;
            }
        }
        for (position, &given) in words[1 - side].iter().enumerate() {
            if get_aligned_positions(links, 1 - side, position).is_empty() {
                *totals.entry(Some(given)).or_default() += 1.0;
            }
        }
    }
    move |words, links| {
        let factors = words[side].iter().enumerate().map(|(position, &word)| {
            let givens = get_aligned_words(words, links, side, position);
            let rounded = |given: &Option<u32>| {
                format!("{:.7}", joint[&(word, *given)] / totals[given]).parse::<f64>().unwrap()
            };
            givens.iter().map(rounded).sum::<f64>() / givens.len() as f64
        });
        factors.product()
    }
}

/// The words that a word is linked to, or else NULL.
fn get_aligned_words(
    words: [&[u32]; 2],
    links: &[Link],
    side: usize,
    position: usize,
) -> Vec<Option<u32>> {
    let linked = Vec::from_iter(
        get_aligned_positions(links, side, position)
            .iter()
            .map(|&offset| Some(words[1 - side][offset])),
    );
    if linked.is_empty() { vec![None] } else { linked }
}

pub fn train(bitext: &Bitext, max_len: usize) -> Entries {
    let pairs = extract(bitext, max_len);
    let mut marginals = BTreeMap::<_, u32>::new();
    for (phrases, pair) in &pairs {
        (0..2)
            .for_each(|side| *marginals.entry((side, phrases[side])).or_default() += pair.count());
    }
    let count_pairs =
        |count| pairs.values().filter(|pair| pair.count() == count).count() as f64 + 0.1;
    let mut discounts = vec![0.01];
    for count in 1..=8 {
        let factor =
            f64::from(count + 1) / f64::from(count) * count_pairs(count + 1) / count_pairs(count);
        discounts.push(factor.min(1.0).max(discounts[count as usize - 1]));
    }
    let lexical = [0, 1].map(|side| build_lexical_model(bitext, side));
    let format_phrase = |corpus: &Corpus, ids: &[u32]| {
        Vec::from_iter(ids.iter().map(|&id| corpus.vocab.word(id))).join(" ")
    };
    let entries = pairs.iter().map(|(&phrases, pair)| {
        let count = f64::from(pair.count());
        let smoothed = count * discounts.get(count as usize).unwrap_or(&1.0);
        let [source_count, target_count] = [0, 1].map(|side| marginals[&(side, phrases[side])]);
        let links = [0, 1].map(|side| pair.best(side, phrases[side].len()));
        let scores = [
            smoothed / f64::from(target_count),
            lexical[0](phrases, links[0]),
            smoothed / f64::from(source_count),
            lexical[1](phrases, links[1]),
        ];
        let reordering = pair
            .orientations
            .map(|orientation_count| (f64::from(orientation_count) + 0.5) / (count + 1.5));
        let entry = Entry {
            scores: scores.iter().chain(&reordering).map(|score| score.ln() as f32).collect(),
            links: links[1].to_vec(),
            counts: [target_count, source_count, pair.count()].map(Some),
        };
        (
            (format_phrase(&bitext.source, phrases[0]), format_phrase(&bitext.target, phrases[1])),
            entry,
        )
    });
    entries.collect()
}
