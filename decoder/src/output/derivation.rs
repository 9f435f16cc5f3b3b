//! Converts paths of the search graph to translations. The search stores only weighted sums, so
//! the feature values of the requested paths are recomputed here.

use std::collections::BTreeMap;
use std::f32::consts::LN_10;
use std::sync::Arc;
use std::time::Instant;

use hashbrown::HashMap;
use polyseme_phrase_table::Candidates;
use polyseme_text::Link;
use polyseme_util::vector::dot;
use polyseme_util::{mix, stable_hash};
use smallvec::SmallVec;

use crate::coverage::Coverage;
use crate::error::{Result, check_deadline, check_search_memory};
use crate::features::adaptation::BigramScores;
use crate::features::history::History;
use crate::features::layout::OOV_PENALTY;
use crate::features::orientation::{BlockStacks, Orientation};
use crate::features::reordering::Direction;
use crate::options::cache::{TranslationOption, TranslationOptionCache};
use crate::options::context::SentenceContext;
use crate::options::history::HistoryWords;
use crate::options::table::{EntryOrigin, OptionTable};
use crate::output::n_best::NBestExtractor;
use crate::request::NBest;
use crate::search::context::SearchContext;
use crate::search::graph::SearchGraph;
use crate::translation::{GraphArc, Origin, Phrase, Translation};

type Scores = SmallVec<[f32; 8]>;

/// An entry of the option table with its words and unweighted feature values.
struct DecodedEntry<'a> {
    phrase: Arc<Phrase>,
    option: &'a TranslationOption,
    /// `(offset, value)` of the stateless features.
    values: SmallVec<[(usize, f32); 12]>,
    /// Per reordering model, the phrase pair's scores, if it has any.
    reordering: SmallVec<[Option<Scores>; 1]>,
}

pub(crate) struct DerivationReader<'a> {
    context: &'a SentenceContext<'a>,
    table: &'a OptionTable,
    cache: &'a TranslationOptionCache,
    history_words: &'a HistoryWords,
    graph: &'a SearchGraph,
    /// Keyed by table entry.
    decoded_entries: HashMap<u32, DecodedEntry<'a>>,
    candidates: Candidates,
    block_stacks: BlockStacks,
}

impl<'a> DerivationReader<'a> {
    pub fn new(
        context: &'a SentenceContext,
        search_context: &SearchContext<'a>,
        graph: &'a SearchGraph,
    ) -> Self {
        let SearchContext { table, cache, history_words, .. } = *search_context;
        let (decoded_entries, candidates, block_stacks) = Default::default();
        Self {
            context,
            table,
            cache,
            history_words,
            graph,
            decoded_entries,
            candidates,
            block_stacks,
        }
    }

    pub fn extract_best(&mut self) -> Result<Translation> {
        self.build_translation(&self.graph.trace_best_path())
    }

    /// The best translations in the graph, best first. There is at least one.
    pub fn extract_n_best(
        &mut self,
        extractor: &mut NBestExtractor,
        list: NBest,
        deadline: Option<Instant>,
    ) -> Result<Vec<Translation>> {
        let graph = self.graph;
        let hash_words = list.distinct.then_some(|arc, hash| self.hash_words(arc, hash));
        let paths = extractor.extract_paths(graph, list.count, deadline, hash_words)?;
        let translations = paths
            .iter()
            .map(|path| check_deadline(deadline).and_then(|()| self.build_translation(path)));
        translations.collect()
    }

    /// The arcs that lie on a path to the goal.
    pub fn extract_graph(&mut self) -> Result<Vec<GraphArc>> {
        let graph = self.graph;
        let mut state_ids = BTreeMap::from([(graph.goal(), 0)]);
        let mut unvisited = vec![graph.goal()];
        while let Some(vertex) = unvisited.pop() {
            let sources = graph
                .iter_incoming(vertex)
                .map(|(arc, _)| graph.arcs[arc as usize].source_vertex());
            unvisited.extend(sources.filter(|&source| state_ids.insert(source, 0).is_none()));
        }
        state_ids.values_mut().enumerate().for_each(|(index, id)| *id = index);

        let mut arcs = Vec::new();
        for (&vertex, &to) in &state_ids {
            for (arc, path_score) in graph.iter_incoming(vertex) {
                let source = graph.arcs[arc as usize].source_vertex();
                let (from, score) = (state_ids[&source], path_score - graph.best_score(source));
                arcs.push(GraphArc { from, to, phrase: self.get_phrase(arc)?.clone(), score });
            }
            check_search_memory(size_of_val(&arcs[..]))?;
        }
        Ok(arcs)
    }

    fn build_translation(&mut self, path: &[u32]) -> Result<Translation> {
        path.iter().try_for_each(|&arc| self.decode_entry(arc))?;
        let entries = Vec::from_iter(
            path.iter().map(|&arc| &self.decoded_entries[&self.graph.arcs[arc as usize].entry]),
        );
        let weighted = self.context.weighted;
        let mut features = vec![0.0; weighted.layout.value_count()];
        for &(offset, value) in entries.iter().flat_map(|entry| &entry.values) {
            features[offset] += value;
        }
        add_reordering_features(self.context, &entries, &mut self.block_stacks, &mut features);

        for (lm_index, lm) in weighted.models.language_models.iter().enumerate() {
            let words = entries
                .iter()
                .flat_map(|entry| &self.cache.words[entry.option.word_range(lm_index)])
                .map(|word| word.id);
            let end =
                entries.last().filter(|last| last.option.word_count > 0).map(|_| lm.model.end_id());
            let offset = weighted.layout.offsets.language_models[lm_index];
            let mut state = lm.model.begin_state();
            for word in words.chain(end) {
                let score;
                (score, state) = lm.model.score(&state, word);
                features[offset] += score * LN_10;
                if lm.has_oov_feature && word == lm.model.unknown_id() {
                    features[offset + 1] += 1.0;
                }
            }
        }
        if let Some((bigrams, offset)) = self.context.get_bigram_scores() {
            let words =
                entries.iter().flat_map(|entry| &self.cache.words[entry.option.word_range(0)]);
            let boundary = std::iter::once(BigramScores::BOUNDARY_ID);
            let word_ids = boundary.clone().chain(words.map(|word| word.id)).chain(boundary);
            features[offset] = bigrams.sum_scores(word_ids);
        }
        self.add_history_features(path, &mut features);
        let phrases = entries.iter().map(|entry| entry.phrase.clone()).collect();
        Ok(Translation { phrases, score: dot(&features, &weighted.weights), features })
    }

    fn add_history_features(&self, path: &[u32], features: &mut [f32]) {
        let Some(weighted) = self.context.get_history_scorer() else { return };
        let entries = path.iter().map(|&arc| self.graph.arcs[arc as usize].entry as usize);
        let (mut queries, mut history) = (Vec::new(), History::START);
        for &word in entries.flat_map(|entry| &self.history_words.words[entry]) {
            queries.push((history, word));
            history.push(word);
        }
        let mut values = vec![0.0; queries.len() * weighted.offsets.len()];
        weighted.scorer.score_words(&queries, &mut values);
        for (&offset, value) in weighted.offsets.iter().cycle().zip(values) {
            features[offset] += value;
        }
    }

    /// Mixes an arc's words, from last to first, into `hash`.
    fn hash_words(&mut self, arc: u32, hash: u64) -> Result<u64> {
        let words = self.get_phrase(arc)?.words.iter().rev();
        Ok(words.fold(hash, |hash, word| mix(hash, stable_hash(word.as_bytes()))))
    }

    fn get_phrase(&mut self, arc: u32) -> Result<&Arc<Phrase>> {
        self.decode_entry(arc)?;
        Ok(&self.decoded_entries[&self.graph.arcs[arc as usize].entry].phrase)
    }

    /// Adds an arc's table entry to `decoded_entries`, unless it is present.
    fn decode_entry(&mut self, arc: u32) -> Result<()> {
        let arc = &self.graph.arcs[arc as usize];
        if self.decoded_entries.contains_key(&arc.entry) {
            return Ok(());
        }
        let SentenceContext { weighted, sentence, .. } = *self.context;
        let (models, offsets) = (&weighted.models, &weighted.layout.offsets);
        let entry = &self.table.entries[arc.entry as usize];
        let option = &self.cache.options[entry.option_index as usize];
        let source = self.table.spans[arc.span as usize].source.clone();
        let mut values = SmallVec::new();
        values.extend([
            (offsets.word_penalty, -(option.word_count as f32)),
            (offsets.phrase_penalty, 1.0),
        ]);

        let mut reordering = SmallVec::<[_; 1]>::new();
        let (words, alignment, origin) = match entry.origin {
            EntryOrigin::Table(match_index) => {
                let (span, candidate_index) =
                    (match_index as usize, option.candidate_index as usize);
                let phrase_match = &sentence.matches[span];
                let table = &models.tables[phrase_match.table_index].table;
                table.read_candidates(phrase_match.phrase_id, &mut self.candidates)?;
                let candidate = self.candidates.get(candidate_index);
                let model_scores =
                    (0..models.reordering.len()).map(|index| candidate.reordering(index));
                reordering.extend(model_scores.map(|scores| scores.map(Scores::from_slice)));
                let table_offset = offsets.tables[phrase_match.table_index];
                values.extend((table_offset..).zip(candidate.scores().iter().copied()));
                for (scores, offsets) in sentence.scores.iter().zip(&offsets.scorers) {
                    let sense_values = scores.candidate(span, candidate_index).iter().copied();
                    values.extend(offsets.candidates.iter().copied().zip(sense_values));
                }
                let words =
                    candidate.words().iter().map(|&word| table.target_word(word).to_owned());
                let origin = Origin::Table { span, candidate: candidate_index };
                (words.collect(), candidate.alignment().collect(), origin)
            }
            EntryOrigin::Forced(index) => {
                let forced = &sentence.input().forced[index as usize];
                let table_offset = offsets.tables.first().copied().unwrap_or(0);
                values.extend((table_offset..).zip(self.context.compute_forced_scores(forced)));
                let model_scores =
                    self.context.find_forced_reordering(forced, &mut self.candidates)?;
                reordering.extend(
                    model_scores.iter().map(|scores| scores.as_deref().map(Scores::from_slice)),
                );
                (forced.words.clone(), Vec::new(), Origin::Forced)
            }
            EntryOrigin::Proposed(index) => {
                let (source_index, option_index) = self.table.proposals[index as usize];
                let proposed = &sentence.proposed_options()[source_index][option_index];
                values.extend(self.context.iter_proposed_values(source_index, option_index));
                let origin = Origin::OptionSource { source_index, option_index };
                (proposed.words.clone(), proposed.alignment.clone(), origin)
            }
            EntryOrigin::Adapted(index) => {
                let option_index = index as usize;
                let adapted = &sentence.adapted_options()[option_index];
                values.extend(self.context.iter_adapted_values(adapted));
                reordering.clone_from(&adapted.reordering);
                (adapted.words.clone(), adapted.alignment.clone(), Origin::Adapted { option_index })
            }
            EntryOrigin::Oov => {
                values.push((offsets.oov_penalty, OOV_PENALTY));
                let words = self.context.translate_oov(source.start).to_vec();
                let alignment = vec![Link { source: 0, target: 0 }; words.len()];
                (words, alignment, Origin::Unknown)
            }
        };
        reordering.resize(models.reordering.len(), None);
        let phrase = Arc::new(Phrase { source, words, alignment, origin });
        self.decoded_entries.insert(arc.entry, DecodedEntry { phrase, option, values, reordering });
        Ok(())
    }
}

/// Adds the distortion, jump, inversion and lexicalised reordering values of a derivation.
fn add_reordering_features(
    context: &SentenceContext,
    entries: &[&DecodedEntry],
    block_stacks: &mut BlockStacks,
    features: &mut [f32],
) {
    let weighted = context.weighted;
    let offsets = &weighted.layout.offsets;
    let (mut coverage, mut block_stack_id) = (Coverage::default(), BlockStacks::EMPTY_ID);
    let mut previous = None::<&DecodedEntry>;
    for &entry in entries {
        let previous_span = previous.map_or(&(0..0), |previous| &previous.phrase.source);
        let span = &entry.phrase.source;
        features[offsets.distortion] -= previous_span.end.abs_diff(span.start) as f32;
        for (scores, offsets) in context.sentence.scores.iter().zip(&offsets.scorers) {
            let jump = offsets.jumps.iter().zip(scores.jump(previous_span.end, span.start));
            let inversions = coverage.iter_inversions(span).flat_map(|(left, right)| {
                offsets.inversions.iter().zip(scores.inversion(left, right))
            });
            jump.chain(inversions).for_each(|(&offset, value)| features[offset] += value);
        }

        let orientation = Orientation::from_spans(previous_span, span);
        let mut hierarchical = (orientation, orientation);
        if weighted.has_hierarchical_reordering {
            (hierarchical.0, block_stack_id) = block_stacks.push(block_stack_id, span.clone());
            hierarchical.1 = orientation.to_hierarchical(
                coverage.has_gap_before(previous_span.start),
                !coverage.covers(previous_span.end),
            );
        }
        coverage = coverage.with_span(span);
        for (index, model) in weighted.models.reordering.iter().enumerate() {
            let (backward, forward) =
                if model.kind.is_hierarchical { hierarchical } else { (orientation, orientation) };
            for (scored_entry, direction, orientation) in [
                (Some(entry), Direction::Backward, backward),
                (previous, Direction::Forward, forward),
            ] {
                if let Some(scored_entry) = scored_entry
                    && let Some(scores) = scored_entry.reordering[index]
                        .as_deref()
                        .or(model.default_scores.as_deref())
                    && let Some((score_index, value_index)) =
                        model.kind.locate_score(direction, orientation)
                {
                    features[offsets.reordering[index] + value_index] += scores[score_index];
                }
            }
        }
        previous = Some(entry);
    }
}
