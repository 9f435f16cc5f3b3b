//! Learns the subword table and better word alignments from alignments of word pieces.

use std::path::Path;

use polyseme_text::{Alignments, Bitext, Corpus, Link};

use super::affix_model::AffixModel;
use super::copy_model::train_copy_model;
use super::counting::PairCounts;
use super::lexicon::Lexicon;
use super::splitting::{Granularity, WordSplitter};
use super::word_translations::LinkCounts;
use crate::error::Result;

/// Fewer pairs give mostly wrong guesses.
const MIN_PAIR_COUNT: usize = 500;
/// Larger corpora have few unknown words, and the extra alignments would dominate training time.
pub const MAX_PAIR_COUNT: usize = 100_000;
const MIN_OOV_RATE: f64 = 0.01;
/// From coarse to fine.
const GRANULARITIES: [Granularity; 3] = [
    Granularity { min_piece_count: 2.0, max_word_count: 3 },
    Granularity { min_piece_count: 5.0, max_word_count: 10 },
    Granularity { min_piece_count: 15.0, max_word_count: 50 },
];
/// Includes that of whole words.
const ALIGNMENT_COUNT: f32 = GRANULARITIES.len() as f32 + 1.0;
/// A link is kept if this many of the alignments have it.
const MIN_VOTE_COUNT: usize = 2;

/// Whether new text is expected to have enough unknown words. The Good-Turing estimate of their
/// rate is that of the words seen once.
pub fn needs_subword_table(source: &Corpus) -> bool {
    let singleton_count = source.count_words().into_iter().filter(|&count| count == 1).count();
    (MIN_PAIR_COUNT..=MAX_PAIR_COUNT).contains(&source.len())
        && singleton_count as f64 >= MIN_OOV_RATE * source.sentences.items().len() as f64
}

/// What the alignments of a corpus' pieces show.
pub struct SubwordStatistics<'a> {
    bitext: &'a Bitext,
    pair_counts: PairCounts<'a>,
    link_counts: LinkCounts<'a>,
    /// By sentence pair: each link between words, once per alignment that has it.
    votes: Vec<Vec<Link>>,
}

impl<'a> SubwordStatistics<'a> {
    /// `bitext` holds the alignments of whole words. `align` is called once per granularity, with
    /// its index and the split source and target. `weights` has one for each pair.
    pub fn collect(
        bitext: &'a Bitext,
        weights: Option<&[f32]>,
        mut align: impl FnMut(usize, [&Corpus; 2]) -> Result<Alignments>,
    ) -> Result<Self> {
        let Bitext { source, target, alignments } = bitext;
        let (mut source_splitter, mut target_splitter) =
            rayon::join(|| WordSplitter::new(source), || WordSplitter::new(target));
        let mut pair_counts = PairCounts::new(source, target);
        let mut votes = Vec::from_iter(alignments.iter().map(<[Link]>::to_vec));
        let get_weight = |pair_index: usize| weights.map_or(1.0, |weights| weights[pair_index]);
        let mut link_counts = LinkCounts::new(source, target);
        for (pair_index, links) in alignments.iter().enumerate() {
            link_counts.add_sentence(pair_index, links, get_weight(pair_index) / ALIGNMENT_COUNT);
        }
        for (index, granularity) in GRANULARITIES.into_iter().enumerate() {
            let (source_splits, target_splits) = rayon::join(
                || source_splitter.split_words(granularity),
                || target_splitter.split_words(granularity),
            );
            let alignments =
                align(index, [&source_splits.apply(source), &target_splits.apply(target)])?;
            for (pair_index, piece_links) in alignments.iter().enumerate() {
                let (source, target) = (source.sentence(pair_index), target.sentence(pair_index));
                let mut links = piece_links.to_vec();
                let positions = target_splits.list_word_positions(target);
                links.iter_mut().for_each(|link| link.target = positions[usize::from(link.target)]);
                pair_counts.add_sentence(source, target, &links, &source_splits);
                let positions = source_splits.list_word_positions(source);
                links.iter_mut().for_each(|link| link.source = positions[usize::from(link.source)]);
                links.sort_unstable();
                links.dedup();
                link_counts.add_sentence(
                    pair_index,
                    &links,
                    get_weight(pair_index) / ALIGNMENT_COUNT,
                );
                votes[pair_index].extend(links);
            }
        }
        votes.iter_mut().for_each(|links| links.sort_unstable());
        Ok(Self { bitext, pair_counts, link_counts, votes })
    }

    pub fn combine_alignments(&self) -> Alignments {
        let rows = self.votes.iter().map(|links| {
            links
                .chunk_by(Link::eq)
                .filter(|votes| votes.len() >= MIN_VOTE_COUNT)
                .map(|votes| votes[0])
        });
        rows.collect()
    }

    pub fn write_lexicon(&self, path: &Path) -> Result<()> {
        let affix_model = AffixModel::train(&self.bitext.source, &self.bitext.target);
        Ok(Lexicon::write(path, &self.link_counts, &affix_model)?)
    }

    pub fn write_table(self, path: &Path) -> Result<()> {
        let copy_weights = train_copy_model(self.bitext);
        self.pair_counts.counts.write_table(path, GRANULARITIES.len(), &copy_weights)
    }
}
