//! Preprocesses and aligns a pair of raw segments.

use std::sync::Arc;

use polyseme_phrase_table::AlignedRange;
use polyseme_text::FilterCounts;

use super::aligner::align_pair;
use super::casing::normalize_target_case;
use super::index::PairIndex;
use super::lexicon::Lexicon;
use super::record::AlignedPair;
use super::template::compute_template_key;
use crate::error::Result;
use crate::model::Model;
use crate::preprocessing::Preprocessor;

/// A longer pair serves only as an exact match, since aligning takes cubic time.
const MAX_ALIGNED_LENGTH: usize = 200;

pub struct PairEncoder {
    preprocessor: Arc<Preprocessor>,
    lexicon: Lexicon,
}

impl PairEncoder {
    pub fn new(model: &Model) -> Self {
        Self { preprocessor: model.preprocessor.clone(), lexicon: Lexicon::new(model.models()) }
    }

    /// `index` holds the earlier pairs, whose links guide the alignment.
    pub fn encode_pair(&mut self, index: &PairIndex, texts: [&str; 2]) -> Result<AlignedPair> {
        let tokenizer = self.preprocessor.get_tokenizers().map(|[source, _]| source);
        let mut pair = AlignedPair {
            texts: texts.map(str::to_owned),
            template_key: compute_template_key(texts[0], tokenizer),
            ..AlignedPair::default()
        };
        let source = self.preprocessor.encode_source(texts[0]);
        let mut target = self.preprocessor.encode_target(texts[1]);
        let lengths = [source.len(), target.len()];
        if FilterCounts::default().check_pair(source.len(), target.len(), MAX_ALIGNED_LENGTH) {
            let ratios = self.lexicon.compute_ratios(index, [&source, &target])?;
            pair.ranges = lengths.map(|length| vec![AlignedRange::UNALIGNED; length]);
            let [source_ranges, target_ranges] = &mut pair.ranges;
            let links = align_pair(&ratios, lengths);
            AlignedRange::extend_by_links(&links, source_ranges, target_ranges);
            let is_known = |word: &str| {
                self.lexicon.is_known_target(word) || index.target.count_word(word) > 0
            };
            normalize_target_case(
                &self.preprocessor,
                (texts[0], &source),
                (&mut target, target_ranges),
                is_known,
            );
            pair.words = [source.iter().map(|word| word.to_lowercase()).collect(), target];
        }
        Ok(pair)
    }
}
