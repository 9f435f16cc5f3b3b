//! The part of decoding that does not depend on the weights.

use std::cell::Cell;
use std::sync::Arc;

use polyseme_phrase_table::Candidates;
use polyseme_text::Sentence;
use polyseme_util::mix;

use crate::error::{Error, Result};
use crate::features::adaptation::Adaptation;
use crate::features::models::{Extensions, Models};
use crate::features::option_source::{OptionSource, ProposedOption};
use crate::features::sense_scorer::SenseScorer;
use crate::features::sense_scores::{SenseScores, Span};
use crate::input::{ForcedMode, ForcedTranslation, Input};
use crate::options::lookup::{Lookup, PhraseMatch, read_spans};

thread_local! {
    static CANDIDATE_BUFFERS: Cell<Vec<Candidates>> = const { Cell::new(Vec::new()) };
}

/// A sentence with its phrase table matches, proposed options and sense scores. Any decoder whose
/// [`Models`] are a clone of those that prepared it can search it, any number of times.
#[derive(Clone, Debug)]
pub struct PreparedSentence {
    input: Input,
    pub(super) adaptation: Option<Adaptation>,
    pub(crate) matches: Vec<PhraseMatch>,
    proposed_options: Vec<Vec<ProposedOption>>,
    /// Those of the sense scorers, then those of the context-free scorers.
    pub(crate) scores: Vec<SenseScores>,
    sense_scorer_count: usize,
    models_fingerprint: u64,
}

impl PreparedSentence {
    pub(crate) fn new(models: &Models, input: Input, lookup: &mut Lookup) -> Result<Self> {
        input.validate()?;
        let sentence = &input.sentence;
        let matches = lookup.find_matches(models, sentence)?.to_vec();

        let Extensions { scorers, option_sources, .. } = &models.extensions;
        // The search caches candidates across sentences, so only extensions need them decoded here.
        let needs_candidates =
            models.extensions.iter_all_scorers().next().is_some() || !option_sources.is_empty();
        let spans = if needs_candidates { lookup.read_matched_spans(models)? } else { Vec::new() };
        let proposed_options: Vec<_> = option_sources
            .iter()
            .map(|source| run_option_source(&**source, sentence, &spans))
            .collect::<Result<_>>()?;
        let scores = (models.extensions.iter_all_scorers())
            .map(|scorer| run_scorer(&**scorer, sentence, &spans, &proposed_options))
            .collect::<Result<_>>()?;
        let models_fingerprint = compute_fingerprint(models);
        Ok(Self {
            input,
            adaptation: None,
            matches,
            proposed_options,
            scores,
            sense_scorer_count: scorers.len(),
            models_fingerprint,
        })
    }

    pub fn input(&self) -> &Input {
        &self.input
    }

    /// The words that no phrase table or adapted option translates by themselves, in order.
    pub fn list_oov_words(&self) -> Vec<String> {
        let words = &self.input.sentence.words;
        let mut is_oov = vec![true; words.len()];
        for phrase_match in
            self.matches.iter().filter(|phrase_match| phrase_match.source.len() == 1)
        {
            is_oov[phrase_match.source.start] = false;
        }
        for option in self.adapted_options().iter().filter(|option| option.source.len() == 1) {
            is_oov[option.source.start] = false;
        }
        words
            .iter()
            .zip(is_oov)
            .filter(|&(_, is_oov)| is_oov)
            .map(|(word, _)| word.clone())
            .collect()
    }

    /// Adds forced translations, which may depend on the sense scores. `mode` applies to all.
    pub fn add_forced_translations(
        &mut self,
        forced: impl IntoIterator<Item = ForcedTranslation>,
        mode: ForcedMode,
    ) -> Result<()> {
        self.input.forced.extend(forced);
        self.input.forced_mode = mode;
        self.input.validate()
    }

    /// One per scorer, in the order of [`Extensions::scorers`].
    pub fn sense_scores(&self) -> &[SenseScores] {
        &self.scores[..self.sense_scorer_count]
    }

    /// One list per option source, in the order of [`Extensions::option_sources`].
    pub fn proposed_options(&self) -> &[Vec<ProposedOption>] {
        &self.proposed_options
    }

    /// Calls `visit` with all phrase table spans and their candidates, as the scorers saw them.
    /// [`Origin::Table`](crate::Origin::Table) indexes this list.
    pub fn with_spans<T>(&self, models: &Models, visit: impl FnOnce(&[Span]) -> T) -> Result<T> {
        self.check_models(models)?;
        let mut buffers = CANDIDATE_BUFFERS.take();
        let result = visit(&read_spans(models, &self.matches, &mut buffers)?);
        CANDIDATE_BUFFERS.set(buffers);
        Ok(result)
    }

    pub(crate) fn check_models(&self, models: &Models) -> Result<()> {
        if self.models_fingerprint == compute_fingerprint(models) {
            return Ok(());
        }
        Err(Error::Mismatch(
            "the sentence was prepared with other phrase tables, scorers or option sources".into(),
        ))
    }
}

/// Hashes the addresses of the components that a prepared sentence depends on.
fn compute_fingerprint(models: &Models) -> u64 {
    let tables = models.tables.iter().map(|feature| Arc::as_ptr(&feature.table).addr());
    let scorers = models.extensions.iter_all_scorers().map(|scorer| Arc::as_ptr(scorer).addr());
    let sources = models.extensions.option_sources.iter().map(|source| Arc::as_ptr(source).addr());
    tables.chain(scorers).chain(sources).fold(0, |hash, address| mix(hash, address as u64))
}

fn run_option_source(
    source: &dyn OptionSource,
    sentence: &Sentence,
    spans: &[Span],
) -> Result<Vec<ProposedOption>> {
    if sentence.words.is_empty() {
        return Ok(Vec::new());
    }
    let feature_count = source.features().len();
    let options = source.propose_options(sentence, spans).map_err(Error::OptionSource)?;
    for option in &options {
        option.validate(sentence.words.len(), feature_count).map_err(Error::OptionSource)?;
    }
    Ok(options)
}

fn run_scorer(
    scorer: &dyn SenseScorer,
    sentence: &Sentence,
    spans: &[Span],
    proposals: &[Vec<ProposedOption>],
) -> Result<SenseScores> {
    let mut scores = SenseScores::new(&scorer.features(), sentence.words.len(), spans);
    scores.add_proposals(proposals);
    if !sentence.words.is_empty() {
        scorer
            .score_with_proposals(sentence, spans, proposals, &mut scores)
            .map_err(Error::Scorer)?;
    }
    if !scores.are_finite() {
        return Err(Error::Scorer("a score is NaN or infinite".into()));
    }
    Ok(scores)
}
