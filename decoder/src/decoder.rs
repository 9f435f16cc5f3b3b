//! The decoder's entry points: `prepare` and `search`.

use crate::error::{Error, Result, check_deadline};
use crate::features::layout::FeatureLayout;
use crate::features::models::Models;
use crate::features::weighted_models::WeightedModels;
use crate::input::Input;
use crate::limits::MAX_DISTORTION;
use crate::options::cache::TranslationOptionCache;
use crate::options::context::SentenceContext;
use crate::options::history::HistoryWords;
use crate::options::lookup::Lookup;
use crate::options::prepared::PreparedSentence;
use crate::options::table::OptionTable;
use crate::output::derivation::DerivationReader;
use crate::output::n_best::NBestExtractor;
use crate::output::rescoring::rescore_n_best;
use crate::pool::Pool;
use crate::request::{NBest, SearchRequest, SearchResult, SearchSettings, check_beam};
use crate::search::beam_search::BeamSearch;
use crate::search::constraint_index::ReorderingConstraintIndex;
use crate::search::context::SearchContext;
use crate::search::order_scores::OrderScores;
use crate::search::pruning::PruningLimits;
use crate::translation::Translation;

/// Models, weights and search settings. Any number of threads can share a decoder.
pub struct Decoder {
    weighted: WeightedModels,
    settings: SearchSettings,
    /// The list that the best translation is selected from, if there are rescorers.
    rescored_list: Option<NBest>,
    lookups: Pool<Lookup>,
    workers: Pool<Worker>,
}

/// The buffers of one search.
#[derive(Default)]
struct Worker {
    cache: TranslationOptionCache,
    table: OptionTable,
    history_words: HistoryWords,
    order_scores: OrderScores,
    search: BeamSearch,
    extractor: NBestExtractor,
}

impl Decoder {
    /// `weights` are laid out as in [`FeatureLayout::from_models`].
    pub fn new(models: Models, weights: Vec<f32>, settings: SearchSettings) -> Result<Self> {
        check_beam(settings.beam)?;
        let list_sizes = models.extensions.rescorers.iter().map(|rescorer| rescorer.n_best_size());
        let rescored_list = list_sizes.max().map(|count| NBest { count, distinct: true });
        rescored_list.map_or(Ok(()), NBest::validate)?;
        let (weighted, lookups, workers) =
            (WeightedModels::new(models, weights)?, Pool::default(), Pool::default());
        Ok(Self { weighted, settings, rescored_list, lookups, workers })
    }

    pub fn models(&self) -> &Models {
        &self.weighted.models
    }

    pub fn features(&self) -> &FeatureLayout {
        &self.weighted.layout
    }

    pub fn weights(&self) -> &[f32] {
        &self.weighted.weights
    }

    pub fn settings(&self) -> SearchSettings {
        self.settings
    }

    /// Looks the sentence up and runs each option source and each scorer once.
    pub fn prepare(&self, input: Input) -> Result<PreparedSentence> {
        self.lookups.with_item(|lookup| PreparedSentence::new(&self.weighted.models, input, lookup))
    }

    /// Runs the beam search, and then the rescorers.
    pub fn search(
        &self,
        sentence: &PreparedSentence,
        request: &SearchRequest,
    ) -> Result<SearchResult> {
        sentence.check_models(&self.weighted.models)?;
        if sentence.is_adapted() && self.weighted.models.adaptation_features.is_none() {
            let message = "the sentence has an adaptation, but `adaptation_features` is None";
            return Err(Error::Mismatch(message.into()));
        }
        request.beam.map_or(Ok(()), check_beam)?;
        request.n_best.map_or(Ok(()), NBest::validate)?;

        // Rescoring can promote any entry of the rescorers' list, so no shorter list is extracted.
        let min_count = self.rescored_list.map_or(0, |list| list.count);
        let output_list =
            request.n_best.map(|list| NBest { count: list.count.max(min_count), ..list });
        let mut lists = Vec::from_iter(self.rescored_list.into_iter().chain(output_list));
        lists.dedup();
        let (mut result, mut n_best_lists) =
            self.workers.with_item(|worker| self.run_search(worker, sentence, request, &lists))?;

        for translations in &mut n_best_lists {
            check_deadline(request.deadline)?;
            rescore_n_best(&self.weighted, &sentence.input().sentence, translations)?;
        }
        if self.rescored_list.is_some() {
            result.best = n_best_lists[0][0].clone();
        }
        if let Some(NBest { count, .. }) = request.n_best {
            result.n_best = n_best_lists.pop().expect("the output list is the last");
            result.n_best.truncate(count);
        }
        Ok(result)
    }

    /// Returns the 1-best translation with the graph, and an n-best list for each of `lists`.
    fn run_search(
        &self,
        worker: &mut Worker,
        sentence: &PreparedSentence,
        request: &SearchRequest,
        lists: &[NBest],
    ) -> Result<(SearchResult, Vec<Vec<Translation>>)> {
        let Worker { cache, table, history_words, order_scores, search, extractor } = worker;
        let (weighted, settings) = (&self.weighted, &self.settings);
        let sentence_context = SentenceContext { weighted, settings, sentence };
        cache.evict_if_full();
        table.build(&sentence_context, cache)?;
        history_words.build(&sentence_context, table, cache)?;
        order_scores.build(weighted, &sentence.scores);

        let input = sentence.input();
        let sentence_length = input.sentence.words.len();
        let distortion_limit = settings.distortion_limit.unwrap_or(usize::MAX).min(MAX_DISTORTION);
        let constraints =
            ReorderingConstraintIndex::new(&input.constraints, sentence_length, distortion_limit);
        let context = SearchContext {
            weighted,
            table,
            cache,
            order_scores,
            bigrams: (sentence_context.get_bigram_scores())
                .map(|(bigrams, offset)| (bigrams, weighted.weights[offset])),
            history_scorer: sentence_context.get_history_scorer(),
            history_words,
            constraints: constraints.as_ref(),
            sentence_length,
            distortion_limit,
            limits: PruningLimits::new(
                request.beam.unwrap_or(settings.beam),
                weighted.search_weight_norm,
            ),
            keeps_recombined_arcs: request.graph || !lists.is_empty(),
            deadline: request.deadline,
        };
        let mut reader = DerivationReader::new(&sentence_context, &context, search.run(&context)?);
        let result = SearchResult {
            best: reader.extract_best()?,
            n_best: Vec::new(),
            graph: if request.graph { reader.extract_graph()? } else { Vec::new() },
        };
        let mut n_best_lists = lists
            .iter()
            .map(|&list| reader.extract_n_best(extractor, list, request.deadline))
            .collect::<Result<Vec<_>>>()?;
        drop(reader);

        // Threshold pruning leaves a short sentence too few paths, so its lists need a wider search.
        let mut short_lists = (n_best_lists.iter_mut().zip(lists))
            .filter(|(translations, list)| translations.len() < list.count)
            .peekable();
        if short_lists.peek().is_some() {
            let context = SearchContext { limits: context.limits.without_thresholds(), ..context };
            let mut reader =
                DerivationReader::new(&sentence_context, &context, search.run(&context)?);
            for (translations, &list) in short_lists {
                *translations = reader.extract_n_best(extractor, list, request.deadline)?;
            }
        }
        Ok((result, n_best_lists))
    }
}
