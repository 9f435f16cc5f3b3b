//! The stages of training, in order.

use std::path::Path;

use polyseme_phrase_table::{DEFAULT_MAX_CANDIDATES, PhraseTable, TrainOptions};
use polyseme_psd::Labeler;
use polyseme_text::{Corpus, FilterCounts};
use polyseme_util::Progress;

use super::corpus::{PreparedCorpus, prepare_corpus};
use super::data::TrainingData;
use super::default_weights::select_default_weights;
use super::fingerprint::compute_fingerprint;
use super::hold_out::MIN_HELD_OUT_COUNT;
use super::language_models::create_lm_options;
use super::memory::compute_stage_budget;
use super::options::{Classifier, Options};
use super::stages::Stages;
use crate::error::{Error, Result};
use crate::memory::write_corpus_memory;
use crate::model::{Config, INI_FILE, Model, Staging};
use crate::monitor::Monitor;
use crate::preprocessing::{LiteralTokenFilter, Preprocessing, Preprocessor};
use crate::subwords::needs_subword_table;
use crate::updates::realign_updates;

/// The defaults of a pruned model. A large corpus ranks its candidates well, so more of them or a
/// wider search would not raise BLEU.
const PRUNED_CANDIDATE_COUNT: usize = 30;
const PRUNED_BEAM: usize = 30;
/// With fewer source words, the joint system is no better than PSD.
const MIN_JOINT_WORD_COUNT: usize = 2_000_000;

pub struct Summary {
    pub pair_count: usize,
    pub filter_counts: FilterCounts,
    /// The number of running words of the source and the target.
    pub word_counts: [usize; 2],
    pub preprocessing: Preprocessing,
    /// The columns or TMX variants that were read, if one file held both sides.
    pub selection: Option<String>,
    /// The total size of the model's files.
    pub byte_count: u64,
    /// Whether the weights were tuned on held-out pairs.
    pub is_tuned: bool,
}

/// Trains a model into `directory`. An existing model there is replaced only once the new one is
/// complete.
pub fn train(options: &Options, directory: &Path, monitor: &impl Monitor) -> Result<Summary> {
    check_options(options, monitor)?;
    let staging = Staging::begin(directory, options.list_inputs())?;
    let PreparedCorpus {
        mut data,
        held_out,
        lm_texts,
        preprocessor,
        filter_counts,
        selection,
        memory_sides,
    } = monitor
        .run_stage("Reading the corpus", |progress| prepare_corpus(options, &staging, progress))?;
    let stages = Stages { options, staging: &staging, monitor, is_provisional: false };
    let mut config = stages.build_model(&mut data, &lm_texts, &preprocessor)?;

    let is_tuned = held_out.is_some();
    if let Some(held_out) = held_out {
        let provisional = Stages { is_provisional: true, ..stages }.build_model(
            &mut held_out.exclude_from(&data),
            &lm_texts,
            &preprocessor,
        )?;
        let open_model = |config| Model::from_config(config, staging.directory());
        config = held_out.tune(
            open_model(provisional)?,
            open_model(config)?,
            &options.corpus,
            monitor,
        )?;
    } else if options.tune {
        monitor.log(&format!(
            "The corpus is too small to hold out {MIN_HELD_OUT_COUNT} distinct pairs, so the model has the default weights"
        ));
    }

    if !memory_sides[0].is_empty() {
        let key = compute_fingerprint((Vec::from_iter(config.files()), &memory_sides));
        let model = Model::from_config(config.clone(), staging.directory())?;
        let file = stages.run_stage(
            "Building the translation memory",
            "memory",
            key,
            |path, progress| write_corpus_memory(&memory_sides, &model, path, progress),
        )?;
        config.translation_memory = Some(file);
    }

    let byte_count = staging.compute_size(&config)?;
    for backup in staging.publish(&config, None)? {
        monitor.log(&format!("The previous weights and settings are kept in {}", backup.display()));
    }
    realign_updates(directory, monitor)?;
    let ini = directory.join(INI_FILE);
    if ini.exists() {
        monitor.log(&format!("{} describes the previous model; export a new one", ini.display()));
    }
    let sides = [&data.bitext.source, &data.bitext.target];
    Ok(Summary {
        pair_count: sides[0].len(),
        filter_counts,
        word_counts: sides.map(|side| side.sentences.items().len()),
        preprocessing: config.preprocessing,
        selection,
        byte_count,
        is_tuned,
    })
}

fn check_options(options: &Options, monitor: &impl Monitor) -> Result<()> {
    create_lm_options(options).validate()?;
    options.check_corpus_weights()?;
    if options.classifier != Classifier::Ensemble {
        if !options.phrases_of.is_empty() {
            let message = "only the ensemble classifier can be limited to the phrases of a text";
            return Err(Error::InvalidOptions(message.into()));
        }
        if options.source.documents.is_some() {
            monitor.log("Only the ensemble classifier learns from previous sentences");
        }
    }
    Ok(())
}

impl<M: Monitor> Stages<'_, M> {
    /// Writes all files of a model, and fills in the alignments of `data`.
    fn build_model(
        &self,
        data: &mut TrainingData,
        lm_texts: &[Corpus],
        preprocessor: &Preprocessor,
    ) -> Result<Config> {
        let options = self.options;
        let (source, target) = (&data.bitext.source, &data.bitext.target);
        let side_keys = rayon::join(|| compute_fingerprint(source), || compute_fingerprint(target));
        let corpus_key = compute_fingerprint((side_keys, &data.origins));

        let mut config = Config::empty(preprocessor.settings().clone());
        config.input_format = preprocessor.input_format();
        let word_count = source.sentences.items().len();
        if options.should_prune(word_count) {
            config.search.beam = PRUNED_BEAM;
        }
        config.language_models = self.build_word_models(data, lm_texts, side_keys.1)?;
        if options.alignment.is_none() {
            let key = compute_fingerprint(side_keys);
            data.bitext.alignments =
                self.align("Aligning words", "alignment", key, [source, target])?;
            data.origins.link_word_lists(&mut data.bitext);
            if !options.tokenized && needs_subword_table(&data.bitext.source) {
                self.build_subword_models(data, corpus_key, &mut config)?;
            }
        }

        let table_settings =
            (options.max_phrase_length, options.candidates, options.tokenized, options.full);
        let table_key = compute_fingerprint((corpus_key, &data.bitext.alignments, table_settings));
        let table =
            self.run_stage("Building the phrase table", "phrases", table_key, |path, progress| {
                build_phrase_table(data, preprocessor, options, path, progress)
            })?;
        if options.classifier != Classifier::None {
            let key = compute_fingerprint((table_key, options.classifier, &data.sense_context));
            let file =
                self.run_stage("Training the sense model", "sense", key, |path, progress| {
                    let table = PhraseTable::open(self.get_path(&table))?;
                    let labeler = Labeler::new(&table, &data.bitext, options.max_phrase_length);
                    data.sense_context.train_model(options, &labeler, path, progress)
                })?;
            config.sense_model = Some(file);
            config.is_ensemble = options.classifier == Classifier::Ensemble;
            config.prefers_joint = !config.is_ensemble && word_count >= MIN_JOINT_WORD_COUNT;
        }
        config.add_trained_table(table);
        config.default_weights = select_default_weights(&config);
        Ok(config)
    }
}

fn build_phrase_table(
    TrainingData { bitext, origins, .. }: &TrainingData,
    preprocessor: &Preprocessor,
    options: &Options,
    path: &Path,
    progress: Progress,
) -> Result<()> {
    let literal_filter =
        preprocessor.get_tokenizers().map(|tokenizers| LiteralTokenFilter::new(bitext, tokenizers));
    let accepts_pair = literal_filter
        .map(|filter| move |source: &[u32], target: &[u32]| filter.accepts(source, target));
    let sentence_weights = origins.compute_weights();
    let is_pruned = options.should_prune(bitext.source.sentences.items().len());
    let default_candidate_count =
        if is_pruned { PRUNED_CANDIDATE_COUNT } else { DEFAULT_MAX_CANDIDATES };
    let table_options = TrainOptions {
        max_phrase_len: options.max_phrase_length,
        max_candidates: options.candidates.unwrap_or(default_candidate_count),
        memory_budget: compute_stage_budget(options.memory_budget, bitext, &[]),
        pair_filter: accepts_pair.as_ref().map(|filter| filter as _),
        sentence_weights: sentence_weights.as_deref(),
        prunes_singletons: is_pruned,
        protected_sentences: &origins.mark_preferred_pairs(),
        is_compact: !options.full,
    };
    polyseme_phrase_table::train(bitext, &table_options, Some(path), progress)?;
    Ok(())
}
