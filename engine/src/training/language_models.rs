//! The stages that build language models: of the corpus, of further text, and of word classes.

use std::path::PathBuf;

use polyseme_lm::EstimationOptions;
use polyseme_text::Corpus;

use super::data::TrainingData;
use super::fingerprint::compute_fingerprint;
use super::memory::compute_stage_budget;
use super::options::Options;
use super::stages::Stages;
use crate::error::Result;
use crate::model::LanguageModelEntry;
use crate::monitor::Monitor;
use crate::word_classes::WordClassMap;

/// For a large text: drops the 4-grams and longer n-grams that were seen once.
const DEFAULT_PRUNE_THRESHOLDS: [u64; 4] = [0, 0, 0, 1];

pub fn create_lm_options(options: &Options) -> EstimationOptions {
    EstimationOptions {
        order: options.lm_order,
        prune: options.lm_prune.clone(),
        is_quantized: !options.full,
        ..Default::default()
    }
}

impl<M: Monitor> Stages<'_, M> {
    /// The first model is of the target sentences. There is one more if the corpora differ in
    /// weight, of the heaviest, and one more with `lm_texts`. `target_key` is a fingerprint of the
    /// target side.
    pub fn build_word_models(
        &self,
        data: &TrainingData,
        lm_texts: &[Corpus],
        target_key: u64,
    ) -> Result<Vec<LanguageModelEntry>> {
        let (origins, target) = (&data.origins, &data.bitext.target);
        let select_subset =
            |mask: Vec<bool>| mask.contains(&false).then(|| target.select_sentences(&mask));
        let sentences = select_subset(origins.mark_sentences());
        let (sentences, key) = sentences
            .as_ref()
            .map_or((target, target_key), |text| (text, compute_fingerprint(text)));
        let (file, has_fixed_discounts) =
            self.estimate(data, "Building the language model", "lm", key, &[sentences])?;
        if has_fixed_discounts {
            self.monitor
                .log("The text is small or regular, so the language model uses fixed discounts");
        }
        let mut files = vec![file];
        if let Some(text) = select_subset(origins.mark_heaviest_sentences())
            && text.len() < sentences.len()
        {
            let (name, key) =
                ("Building the heaviest corpus' language model", compute_fingerprint(&text));
            files.push(self.estimate(data, name, "corpus-lm", key, &[&text])?.0);
        }
        if !lm_texts.is_empty() {
            let texts = Vec::from_iter([sentences].into_iter().chain(lm_texts));
            let (name, key) =
                ("Building the monolingual language model", compute_fingerprint((key, lm_texts)));
            files.push(self.estimate(data, name, "text-lm", key, &texts)?.0);
        }
        let entries = (files.into_iter().enumerate())
            .map(|(index, file)| LanguageModelEntry::new(format!("LM{index}"), file));
        Ok(entries.collect())
    }

    pub fn build_class_model(&self, data: &TrainingData) -> Result<LanguageModelEntry> {
        let text = data.bitext.target.select_sentences(&data.origins.mark_sentences());
        let key = compute_fingerprint(&text);
        let classes = self.run_stage("Clustering target words", "classes", key, |path, _| {
            Ok(WordClassMap::train(&text, path)?)
        })?;
        let text = WordClassMap::open(&self.get_path(&classes))?.apply(&text);
        let (file, _) =
            self.estimate(data, "Building the class language model", "class-lm", key, &[&text])?;
        Ok(LanguageModelEntry {
            classes: Some(classes),
            ..LanguageModelEntry::new("ClassLM0".into(), file)
        })
    }

    /// Returns the file, and whether its text was too small to estimate the discounts from.
    fn estimate(
        &self,
        data: &TrainingData,
        name: &str,
        kind: &str,
        text_key: u64,
        texts: &[&Corpus],
    ) -> Result<(PathBuf, bool)> {
        let mut options = EstimationOptions {
            memory_budget: compute_stage_budget(
                self.options.memory_budget,
                &data.bitext,
                &texts[1..],
            ),
            temporary_directory: self.staging.temporary_directory().into(),
            ..create_lm_options(self.options)
        };
        let word_count = texts.iter().map(|text| text.sentences.items().len()).sum();
        if options.prune.is_empty() && self.options.should_prune(word_count) {
            options.prune.extend(DEFAULT_PRUNE_THRESHOLDS.iter().take(options.order));
        }
        let key =
            compute_fingerprint((text_key, options.order, &options.prune, options.is_quantized));
        let mut has_fixed_discounts = false;
        let file = self.run_stage(name, kind, key, |path, progress| {
            let estimate = polyseme_lm::estimate(texts, &options, Some(path), progress)?;
            has_fixed_discounts = !estimate.fallback_orders.is_empty();
            Ok(())
        })?;
        Ok((file, has_fixed_discounts))
    }
}
