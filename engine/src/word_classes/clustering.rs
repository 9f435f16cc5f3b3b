//! The exchange algorithm (Kneser and Ney 1993): moves each word to the class that maximises the
//! likelihood of a class bigram model.

use std::cmp::Reverse;

use hashbrown::HashMap;
use polyseme_text::Corpus;

const PASS_COUNT: usize = 6;

/// A word's neighbours on one side, with their counts.
type Neighbors = Vec<(u32, u32)>;

/// Returns the class of each word of `corpus`, from 0 to `class_count - 1`.
pub fn cluster_words(corpus: &Corpus, class_count: usize) -> Vec<u32> {
    let word_count = corpus.vocab.len();
    // The sentence boundary is one more word, alone in one more class.
    let (boundary, width) = (word_count as u32, class_count + 1);
    let mut bigrams = HashMap::<[u32; 2], u32>::new();
    for sentence in corpus.sentences.iter() {
        let words = [&[boundary], sentence, &[boundary]].concat();
        words.array_windows().for_each(|&bigram| *bigrams.entry(bigram).or_default() += 1);
    }
    let mut neighbors = vec![[Neighbors::new(), Neighbors::new()]; word_count + 1];
    let mut counts = vec![0; word_count + 1];
    for (&[left, right], &count) in &bigrams {
        counts[left as usize] += count;
        // Repetitions are rare, and would need a term of their own.
        if left != right {
            neighbors[left as usize][0].push((right, count));
            neighbors[right as usize][1].push((left, count));
        }
    }
    let mut order = Vec::from_iter(0..word_count);
    order.sort_by_key(|&word| Reverse(counts[word]));
    let mut classes = vec![class_count; word_count + 1];
    order.iter().enumerate().for_each(|(rank, &word)| classes[word] = rank % class_count);

    // `pair_counts[0]` is indexed by right and then left class, and `pair_counts[1]` the other way.
    let mut pair_counts = [vec![0; width * width], vec![0; width * width]];
    let mut class_counts = vec![0; width];
    for (word, sides) in neighbors.iter().enumerate() {
        class_counts[classes[word]] += counts[word];
        for (pairs, side) in pair_counts.iter_mut().zip(sides) {
            for &(other, count) in side {
                pairs[classes[other as usize] * width + classes[word]] += count;
            }
        }
    }
    let total: u32 = counts.iter().sum();
    let entropies =
        Vec::from_iter((0..=2 * total).map(|n| f64::from(n) * f64::from(n.max(1)).ln()));
    let get_gain =
        |old: u32, added: u32| entropies[(old + added) as usize] - entropies[old as usize];

    for &word in order.iter().cycle().take(PASS_COUNT * word_count) {
        let mut links = Vec::new();
        for (side, others) in neighbors[word].iter().enumerate() {
            let mut by_class = vec![0; width];
            others.iter().for_each(|&(other, count)| by_class[classes[other as usize]] += count);
            let entries = by_class.into_iter().enumerate().filter(|&(_, count)| count > 0);
            links.extend(entries.map(|(class, count)| (side, class, count)));
        }
        let old_class = classes[word];
        class_counts[old_class] -= counts[word];
        for &(side, class, count) in &links {
            pair_counts[side][class * width + old_class] -= count;
            pair_counts[1 - side][old_class * width + class] -= count;
        }
        let mut gains = Vec::from_iter(
            class_counts[..class_count].iter().map(|&old| -2.0 * get_gain(old, counts[word])),
        );
        for &(side, class, count) in &links {
            for (gain, &old) in gains.iter_mut().zip(&pair_counts[side][class * width..]) {
                *gain += get_gain(old, count);
            }
        }
        let best = (0..class_count).max_by(|&left, &right| gains[left].total_cmp(&gains[right]));
        let new_class = best.expect("class_count is positive");
        classes[word] = new_class;
        class_counts[new_class] += counts[word];
        for &(side, class, count) in &links {
            pair_counts[side][class * width + new_class] += count;
            pair_counts[1 - side][new_class * width + class] += count;
        }
    }
    classes[..word_count].iter().map(|&class| class as u32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_of_the_same_contexts_share_a_class() {
        let groups = [["the", "a", "my"], ["cat", "dog", "fox"], ["runs", "eats", "sits"]];
        let (mut rng, mut corpus) = (fastrand::Rng::with_seed(1), Corpus::default());
        for _ in 0..200 {
            corpus.push(groups.map(|words| words[rng.usize(..words.len())]));
        }
        let classes = cluster_words(&corpus, groups.len());
        let get_class = |word| classes[corpus.vocab.id(word).unwrap() as usize];
        let mut group_classes = groups.map(|words| words.map(get_class));
        group_classes.sort_unstable();
        assert_eq!(group_classes, [[0; 3], [1; 3], [2; 3]]);
    }
}
