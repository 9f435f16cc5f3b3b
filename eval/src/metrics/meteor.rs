//! METEOR as Banerjee and Lavie (2005) define it.

use std::cell::OnceCell;

use rust_stemmers::{Algorithm, Stemmer};

use super::meteor_alignment::{Group, Link, add_links};
use super::multi_reference::select_best_row;
use super::symbols::Symbol;
use super::wordnet::{Synsets, WordNet};

/// Words in the hypothesis, words in the best reference, matched words, chunks.
pub const STATISTIC_COUNT: usize = 4;
/// Bounds the time per line. Only lines of thousands of words have this many synonym pairs.
const MAX_SYNONYM_LINKS: usize = 4096;

/// A word with a lazily computed stem and synsets, which only unmatched words need.
struct Word<'a> {
    text: &'a str,
    symbol: Symbol,
    stem: OnceCell<String>,
    synsets: OnceCell<Synsets>,
}

impl<'a> Word<'a> {
    fn from_tokens(symbols: &[Symbol], words: &[&'a str]) -> Vec<Self> {
        let word = |(&symbol, &text)| Self {
            text,
            symbol,
            stem: OnceCell::new(),
            synsets: OnceCell::new(),
        };
        symbols.iter().zip(words).map(word).collect()
    }

    fn stem(&self) -> &str {
        self.stem.get_or_init(|| Stemmer::create(Algorithm::English).stem(self.text).into())
    }

    fn synsets(&self, wordnet: &WordNet) -> &Synsets {
        self.synsets.get_or_init(|| wordnet.find_synsets(self.text))
    }
}

/// A word's side (0 for the hypothesis, 1 for the reference) and its index in that side.
type WordPosition = (usize, usize);

fn find_unlinked_words(sides: [&[Word]; 2], links: &[Link]) -> Vec<WordPosition> {
    let mut linked = sides.map(|words| vec![false; words.len()]);
    for link in links {
        (linked[0][link.0], linked[1][link.1]) = (true, true);
    }
    let positions = (0..2).flat_map(|side| (0..sides[side].len()).map(move |index| (side, index)));
    positions.filter(|&(side, index)| !linked[side][index]).collect()
}

/// Groups words by key, and keeps the groups that have words on both sides.
fn group_by_key<Key: Ord + Copy>(
    words: impl Iterator<Item = (Key, WordPosition)>,
) -> Vec<(Key, Group)> {
    let mut keyed: Vec<_> = words.collect();
    keyed.sort_unstable();
    let classes = keyed.chunk_by(|left, right| left.0 == right.0);
    let shared = classes.filter(|class| class[0].1.0 != class[class.len() - 1].1.0);
    let group = |class: &[(Key, WordPosition)]| {
        let side =
            |side| class.iter().filter(|word| word.1.0 == side).map(|word| word.1.1).collect();
        (class[0].0, Group { hypothesis: side(0), reference: side(1), allowed: None })
    };
    shared.map(group).collect()
}

fn link_equal_keys<Key: Ord + Copy>(
    links: &mut Vec<Link>,
    words: impl Iterator<Item = (Key, WordPosition)>,
) {
    add_links(links, group_by_key(words).into_iter().map(|(_, group)| group));
}

/// Synonymy is not transitive, so these words form one group with explicit allowed links.
fn link_synonyms(links: &mut Vec<Link>, sides: [&[Word]; 2], wordnet: &WordNet) {
    let senses = find_unlinked_words(sides, links).into_iter().flat_map(|word| {
        sides[word.0][word.1].synsets(wordnet).iter().map(move |&synset| (synset, word))
    });
    let mut allowed = Vec::new();
    for (_, group) in group_by_key(senses) {
        let pairs = group.hypothesis.iter().flat_map(|&hypothesis_index| {
            group.reference.iter().map(move |&reference_index| (hypothesis_index, reference_index))
        });
        allowed.extend(pairs.take(MAX_SYNONYM_LINKS));
    }
    allowed.sort_unstable();
    allowed.dedup();
    allowed.truncate(MAX_SYNONYM_LINKS);
    let hypothesis = allowed
        .chunk_by(|left, right| left.0 == right.0)
        .map(|word_links| word_links[0].0)
        .collect();
    if !allowed.is_empty() {
        let group = Group { hypothesis, reference: Vec::new(), allowed: Some(allowed) };
        add_links(links, std::iter::once(group));
    }
}

fn compute_statistics(sides: [&[Word]; 2], wordnet: Option<&WordNet>) -> [f64; STATISTIC_COUNT] {
    let word = |(side, index): WordPosition| &sides[side][index];
    let mut links = Vec::new();
    let unlinked = find_unlinked_words(sides, &links);
    link_equal_keys(
        &mut links,
        unlinked.into_iter().map(|position| (word(position).symbol, position)),
    );

    // Stemming keeps the first letter, which rules out many words before they are stemmed.
    let unlinked = find_unlinked_words(sides, &links);
    let initial = |position: WordPosition| {
        usize::from(word(position).text.trim_start_matches('\'').bytes().next().unwrap_or(0))
    };
    let mut initials = [[false; 256]; 2];
    unlinked.iter().for_each(|&position| initials[position.0][initial(position)] = true);
    let candidates =
        unlinked.into_iter().filter(|&position| initials[1 - position.0][initial(position)]);
    link_equal_keys(&mut links, candidates.map(|position| (word(position).stem(), position)));

    if let Some(wordnet) = wordnet {
        link_synonyms(&mut links, sides, wordnet);
    }
    links.sort_unstable();
    let chunks = links.chunk_by(|link, next| (link.0 + 1, link.1 + 1) == *next).count();
    [sides[0].len(), sides[1].len(), links.len(), chunks].map(|count| count as f64)
}

/// Takes each reference as symbols and as words. Without WordNet there is no synonym stage.
pub fn create_extractor<'a>(
    symbols: &[Vec<Symbol>],
    words: &[Vec<&'a str>],
    wordnet: Option<&'a WordNet>,
) -> impl Fn(&[Symbol], &[&str]) -> [f64; STATISTIC_COUNT] + use<'a> {
    let references: Vec<_> = symbols
        .iter()
        .zip(words)
        .map(|(symbols, words)| Word::from_tokens(symbols, words))
        .collect();
    move |symbols, words| {
        let hypothesis = Word::from_tokens(symbols, words);
        let rows = references
            .iter()
            .map(|reference| compute_statistics([&hypothesis, reference], wordnet));
        select_best_row(rows, score)
    }
}

pub fn score(total: &[f64]) -> f64 {
    let (hypothesis, reference, matches, chunks) = (total[0], total[1], total[2], total[3]);
    if matches <= 0.0 {
        return 0.0;
    }
    // 10PR / (R + 9P), with the matches cancelled.
    let mean = 10.0 * matches / (hypothesis + 9.0 * reference);
    100.0 * mean * (1.0 - 0.5 * (chunks / matches).powi(3))
}
