//! The dynamic phrase table: the translation options of each span of one sentence, scored in
//! context and pruned to the table limit.

use std::ops::Range;

use polyseme_phrase_table::Candidates;
use polyseme_util::vector::dot;

use crate::error::Result;
use crate::features::adaptation::AdaptedOption;
use crate::features::layout::{OOV_PENALTY, gather_dot};
use crate::input::ForcedTranslation;
use crate::options::cache::TranslationOptionCache;
use crate::options::context::SentenceContext;
use crate::top_k::TopKSelector;

/// A translation option for one span of the sentence.
#[derive(Clone, Copy)]
pub(crate) struct TableEntry {
    /// An index into the cache's options.
    pub option_index: u32,
    /// The option's estimate plus its weighted per-candidate sense features.
    pub estimate: f32,
    pub origin: EntryOrigin,
}

#[derive(Clone, Copy)]
pub(crate) enum EntryOrigin {
    /// An index into the sentence's phrase matches.
    Table(u32),
    /// An index into the input's forced translations.
    Forced(u32),
    /// An index into [`OptionTable::proposals`].
    Proposed(u32),
    /// An index into the sentence's adapted options.
    Adapted(u32),
    Oov,
}

#[derive(Clone)]
pub(crate) struct SpanEntries {
    pub source: Range<usize>,
    pub entries: Range<usize>,
}

#[derive(Default)]
pub(crate) struct OptionTable {
    pub entries: Vec<TableEntry>,
    /// Sorted by start and end. Every one-word span is present, and every span has an entry.
    pub spans: Vec<SpanEntries>,
    /// `(source_index, option_index)` of each proposed option, sorted by source span.
    pub proposals: Vec<(usize, usize)>,
    /// Per source position, the index of the first span that starts there; then the span count.
    span_offsets: Vec<usize>,
    /// Per phrase match, the indices of its options in the cache.
    match_options: Vec<Range<usize>>,
    candidates: Candidates,
    selector: TopKSelector,
}

impl OptionTable {
    /// The indices of the spans that start at `position`, shortest first.
    #[inline]
    pub fn spans_starting_at(&self, position: usize) -> Range<usize> {
        self.span_offsets[position]..self.span_offsets[position + 1]
    }

    /// Merges the phrase matches, forced translations, and proposed and adapted options, span by span.
    pub fn build(
        &mut self,
        context: &SentenceContext,
        cache: &mut TranslationOptionCache,
    ) -> Result<()> {
        let (input, matches) = (context.sentence.input(), &context.sentence.matches);
        self.entries.clear();
        self.spans.clear();
        self.span_offsets.clear();
        self.match_options.clear();
        for phrase_match in matches {
            self.match_options.push(cache.get_or_load(context.weighted, phrase_match)?);
        }
        cache.score_in_isolation(context.weighted);

        let sort_key = |span: &Range<usize>| (span.start, span.end);
        let mut forced_indices = Vec::from_iter(0..input.forced.len());
        forced_indices.sort_by_key(|&index| sort_key(&input.forced[index].source));
        let sorted_forced =
            Vec::from_iter(forced_indices.iter().map(|&index| &input.forced[index]));
        let mut forced_indices = forced_indices.into_iter().peekable();

        let proposed_options = context.sentence.proposed_options();
        let proposal_key = |&(source_index, option_index): &(usize, usize)| {
            sort_key(&proposed_options[source_index][option_index].source)
        };
        self.proposals.clear();
        for (source_index, options) in proposed_options.iter().enumerate() {
            self.proposals.extend((0..options.len()).map(|index| (source_index, index)));
        }
        self.proposals.sort_by_key(proposal_key);

        let mut adapted_options = (0..).zip(context.sentence.adapted_options()).peekable();
        let (mut match_index, mut proposal_index, mut restrictions) = (0, 0, Vec::new());
        for start in 0..input.sentence.words.len() {
            self.span_offsets.push(self.spans.len());
            let mut span = start..start + 1;
            while span.start == start {
                let first_entry = self.entries.len();
                input.forced_mode.find_restrictions(&sorted_forced, &span, &mut restrictions);
                while matches.get(match_index).is_some_and(|next| next.source == span) {
                    self.add_table_options(context, match_index, &restrictions, cache)?;
                    match_index += 1;
                }
                while let Some(index) =
                    forced_indices.next_if(|&next| input.forced[next].source == span)
                {
                    self.add_forced_option(context, index, cache)?;
                }
                if span.len() > context.settings.max_phrase_length {
                    self.entries.truncate(first_entry);
                }
                // This precedes the proposed options, so that the copy competes with them.
                if span.len() == 1 && self.entries.len() == first_entry {
                    self.add_oov_option(context, start, cache);
                }
                while self.proposals.get(proposal_index).map(proposal_key) == Some(sort_key(&span))
                {
                    self.add_proposed_option(context, proposal_index, &restrictions, cache);
                    proposal_index += 1;
                }
                while let Some(next) = adapted_options.next_if(|(_, next)| next.source == span) {
                    self.add_adapted_option(context, next, &restrictions, cache);
                }
                if self.entries.len() > first_entry {
                    self.spans.push(SpanEntries {
                        source: span,
                        entries: first_entry..self.entries.len(),
                    });
                }
                let next_spans = [
                    matches.get(match_index).map(|next| next.sort_key()),
                    forced_indices.peek().map(|&next| sort_key(&input.forced[next].source)),
                    self.proposals.get(proposal_index).map(proposal_key),
                    adapted_options.peek().map(|(_, next)| sort_key(&next.source)),
                ];
                let Some((next_start, next_end)) = next_spans.into_iter().flatten().min() else {
                    break;
                };
                span = next_start..next_end;
            }
        }
        self.span_offsets.push(self.spans.len());
        self.add_bigram_scores(context, cache);
        Ok(())
    }

    /// Adds the scores of the bigrams inside each target phrase.
    fn add_bigram_scores(&mut self, context: &SentenceContext, cache: &TranslationOptionCache) {
        let Some((bigrams, offset)) = context.get_bigram_scores() else { return };
        for entry in &mut self.entries {
            let words = &cache.words[cache.options[entry.option_index as usize].word_range(0)];
            let score = bigrams.sum_scores(words.iter().map(|word| word.id));
            entry.estimate += context.weighted.weights[offset] * score;
        }
    }

    fn add_table_options(
        &mut self,
        context: &SentenceContext,
        match_index: usize,
        restrictions: &[&ForcedTranslation],
        cache: &TranslationOptionCache,
    ) -> Result<()> {
        let SentenceContext { weighted, sentence, .. } = *context;
        let phrase_match = &sentence.matches[match_index];
        if !sentence.input().forced_mode.allows_span(restrictions, &phrase_match.source) {
            return Ok(());
        }

        let first_entry = self.entries.len();
        let (indices, origin) =
            (self.match_options[match_index].clone(), EntryOrigin::Table(match_index as u32));
        self.entries.extend(indices.clone().zip(&cache.options[indices]).map(|(index, option)| {
            TableEntry { option_index: index as u32, estimate: option.estimate, origin }
        }));
        for (scores, offsets) in sentence.scores.iter().zip(&weighted.layout.offsets.scorers) {
            for (candidate_index, entry) in self.entries[first_entry..].iter_mut().enumerate() {
                let values = scores.candidate(match_index, candidate_index);
                entry.estimate += gather_dot(values, &offsets.candidates, &weighted.weights);
            }
        }
        let feature = &weighted.models.tables[phrase_match.table_index];
        if feature.limit > 0 {
            self.selector
                .retain_best(&mut self.entries, first_entry, feature.limit, |entry| entry.estimate);
        }

        if !restrictions.is_empty() {
            feature.table.read_candidates(phrase_match.phrase_id, &mut self.candidates)?;
            let lacks_forced_words = |entry: &mut TableEntry| {
                let option = &cache.options[entry.option_index as usize];
                let candidate = self.candidates.get(option.candidate_index as usize);
                let words = Vec::from_iter(
                    candidate.words().iter().map(|&word| feature.table.target_word(word)),
                );
                !restrictions.iter().all(|forced| forced.occurs_in(&words))
            };
            self.entries.extract_if(first_entry.., lacks_forced_words).for_each(drop);
        }
        Ok(())
    }

    fn add_forced_option(
        &mut self,
        context: &SentenceContext,
        forced_index: usize,
        cache: &mut TranslationOptionCache,
    ) -> Result<()> {
        let weighted = context.weighted;
        let forced = &context.sentence.input().forced[forced_index];
        let values = context.compute_forced_scores(forced);
        let score = (weighted.layout.offsets.tables.first())
            .map_or(0.0, |&offset| dot(&values, &weighted.weights[offset..][..values.len()]));
        let reordering = context.find_forced_reordering(forced, &mut self.candidates)?;
        let index = cache.add_transient_option(weighted, &forced.words, score, |model_index| {
            reordering[model_index].as_deref()
        });
        self.push_entry(cache, index, EntryOrigin::Forced(forced_index as u32));
        Ok(())
    }

    fn add_proposed_option(
        &mut self,
        context: &SentenceContext,
        proposal_index: usize,
        restrictions: &[&ForcedTranslation],
        cache: &mut TranslationOptionCache,
    ) {
        let SentenceContext { weighted, settings, sentence } = *context;
        let (source_index, option_index) = self.proposals[proposal_index];
        let option = &sentence.proposed_options()[source_index][option_index];
        let is_allowed = option.source.len() <= settings.max_phrase_length
            && sentence.input().forced_mode.allows_span(restrictions, &option.source)
            && restrictions.iter().all(|forced| forced.occurs_in(&option.words));
        if is_allowed {
            let values = context.iter_proposed_values(source_index, option_index);
            let score = values.map(|(offset, value)| value * weighted.weights[offset]).sum();
            let index = cache.add_transient_option(weighted, &option.words, score, |_| None);
            self.push_entry(cache, index, EntryOrigin::Proposed(proposal_index as u32));
        }
    }

    fn add_adapted_option(
        &mut self,
        context: &SentenceContext,
        (option_index, option): (u32, &AdaptedOption),
        restrictions: &[&ForcedTranslation],
        cache: &mut TranslationOptionCache,
    ) {
        let SentenceContext { weighted, settings, sentence } = *context;
        let is_allowed = option.source.len() <= settings.max_phrase_length
            && sentence.input().forced_mode.allows_span(restrictions, &option.source)
            && restrictions.iter().all(|forced| forced.occurs_in(&option.words));
        if is_allowed {
            let values = context.iter_adapted_values(option);
            let score = values.map(|(offset, value)| value * weighted.weights[offset]).sum();
            let index = cache.add_transient_option(weighted, &option.words, score, |model_index| {
                option.reordering[model_index].as_deref()
            });
            self.push_entry(cache, index, EntryOrigin::Adapted(option_index));
        }
    }

    fn add_oov_option(
        &mut self,
        context: &SentenceContext,
        position: usize,
        cache: &mut TranslationOptionCache,
    ) {
        let weighted = context.weighted;
        let score = OOV_PENALTY * weighted.weights[weighted.layout.offsets.oov_penalty];
        let index =
            cache.add_transient_option(weighted, context.translate_oov(position), score, |_| None);
        self.push_entry(cache, index, EntryOrigin::Oov);
    }

    fn push_entry(
        &mut self,
        cache: &TranslationOptionCache,
        option_index: usize,
        origin: EntryOrigin,
    ) {
        let estimate = cache.options[option_index].estimate;
        self.entries.push(TableEntry { option_index: option_index as u32, estimate, origin });
    }
}
