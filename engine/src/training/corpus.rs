//! The first stage: from the user's files to filtered sentences of word ids.

use std::path::{Path, PathBuf};

use polyseme_text::{
    Alignments, Bitext, Corpus, FilterCounts, Language, Lines, Orthography, Text, Tokenizer,
    Truecaser, split_words, uses_title_case,
};
use polyseme_util::Progress;
use rayon::prelude::*;

use super::alignments::parse_alignments;
use super::data::TrainingData;
use super::fingerprint::compute_fingerprint;
use super::hold_out::HeldOutPairs;
use super::options::Options;
use super::reading::{RawCorpus, read_corpus};
use super::sense_model::SenseTrainingContext;
use crate::error::{Error, Result};
use crate::input::InputFormat;
use crate::model::Staging;
use crate::preprocessing::{
    Preprocessing, Preprocessor, RawTextSettings, extend_corpus, tokenize_text,
};

/// Monolingual text is read in batches of this many lines, so that only its word ids accumulate.
const BATCH_LINE_COUNT: usize = 50_000;
/// Spelling conventions are learned from about this many pairs, evenly spread over the corpus.
const SAMPLE_PAIR_COUNT: usize = 20_000;
/// Longer lines are no sentences, and stay out of that sample.
const MAX_SAMPLE_LINE_BYTES: usize = 2_000;

pub struct PreparedCorpus {
    pub data: TrainingData,
    /// Present if the model is to be tuned, and the corpus is large enough.
    pub held_out: Option<HeldOutPairs>,
    pub lm_texts: Vec<Corpus>,
    pub preprocessor: Preprocessor,
    pub filter_counts: FilterCounts,
    pub selection: Option<String>,
    /// The raw pairs of the translation memory.
    pub memory_sides: [Text; 2],
}

/// The pairs that passed the length filter, tokenized but not yet truecased.
pub struct FilteredCorpus {
    sides: [Text; 2],
    alignments: Alignments,
    /// For each pair of the file, whether it passed.
    pub mask: Vec<bool>,
    filter_counts: FilterCounts,
}

/// Reads the corpus, and trains the preprocessor on it.
pub fn prepare_corpus(
    options: &Options,
    staging: &Staging,
    progress: Progress,
) -> Result<PreparedCorpus> {
    let format = options.source.resolve_format(&options.corpus, InputFormat::Text);
    let mut raw = read_corpus(options, format)?;
    progress(0.4);
    let mut raw_sides = options.tune.then(|| raw.pairs.sides.clone());
    let mut side_settings = (!options.tokenized).then(|| learn_conventions(&raw));
    let tokenizers = side_settings.as_ref().map(|sides| {
        sides.each_ref().map(|side| Tokenizer::for_model(&side.language, side.orthography.as_ref()))
    });
    let filtered =
        FilteredCorpus::new(&mut raw, tokenizers.as_ref().map(|both| both.each_ref()), options)?;
    progress(0.6);

    if let Some(sides) = &mut side_settings {
        (sides.par_iter_mut().zip(&filtered.sides))
            .try_for_each(|(side, text)| train_truecaser(text, side, staging))?;
    }
    let settings = side_settings
        .map_or(Preprocessing::Tokenized, |[source, target]| Preprocessing::Raw { source, target });
    let preprocessor = Preprocessor::open(&settings, format, staging.directory())?;
    let mut sentences = apply_mask(raw.annotated_sentences, &filtered.mask);
    let document_ids = apply_mask(raw.document_ids, &filtered.mask);
    let origins = raw.origins.select_pairs(&filtered.mask);
    raw_sides.iter_mut().flatten().for_each(|text| text.retain(&filtered.mask));
    let (bitext, mut filter_counts) = filtered.encode(&preprocessor);
    progress(0.9);

    let lm_texts = options.lm_texts.iter().map(|path| read_lm_text(path, &preprocessor));
    let lm_texts = lm_texts.collect::<Result<_>>()?;
    let annotations =
        sentences.par_iter().map(|sentence| preprocessor.annotate_words(sentence)).collect();
    let sense_context =
        SenseTrainingContext::new(annotations, &document_ids, options, &preprocessor)?;
    let selection = raw.pairs.selection;
    let mut data = TrainingData { bitext, origins, sense_context };
    if !options.tokenized
        && let Some(mask) = data.mark_distinct_pairs()
    {
        data = data.select_pairs(&mask);
        filter_counts.repeated = mask.len() - data.bitext.source.len();
        raw_sides.iter_mut().flatten().for_each(|text| text.retain(&mask));
        sentences = apply_mask(sentences, &mask);
    }
    let held_out = raw_sides.and_then(|sides| HeldOutPairs::select(&data, &sides, &sentences));
    Ok(PreparedCorpus {
        data,
        held_out,
        lm_texts,
        preprocessor,
        filter_counts,
        selection,
        memory_sides: raw.memory_sides,
    })
}

impl FilteredCorpus {
    /// Takes the text and alignments out of `raw`. `tokenizers` is `None` for tokenized text.
    pub fn new(
        raw: &mut RawCorpus,
        tokenizers: Option<[&Tokenizer; 2]>,
        options: &Options,
    ) -> Result<Self> {
        let mut sides = std::mem::take(&mut raw.pairs.sides);
        for (text, tokenizer) in sides.iter_mut().zip(tokenizers.into_iter().flatten()) {
            tokenize_text(text, tokenizer);
        }
        let [source_lengths, target_lengths] = sides
            .each_ref()
            .map(|text| text.par_lines().map(|line| split_words(line).count()).collect::<Vec<_>>());
        let lengths: Vec<_> = source_lengths.into_iter().zip(target_lengths).collect();
        let mut filter_counts = FilterCounts::default();
        let check_pair =
            |&(source, target): &_| filter_counts.check_pair(source, target, options.max_length);
        let mask: Vec<_> = lengths.iter().map(check_pair).collect();
        if !mask.contains(&true) {
            let message = match mask.len() {
                0 => "the corpus has no sentence pairs".into(),
                pair_count => format!(
                    "all {pair_count} pairs were filtered out ({filter_counts}; max_length={})",
                    options.max_length
                ),
            };
            return Err(Error::InvalidCorpus { path: options.corpus.clone(), message });
        }

        let parse_file = |(path, text): (PathBuf, Text)| {
            let corpus_length = (options.corpus.as_path(), mask.len());
            polyseme_storage::Error::check_lengths(corpus_length, (&path, text.len()))?;
            parse_alignments(&path, &text, &lengths, &mask)
        };
        let ((), alignments) = rayon::join(
            || sides.par_iter_mut().for_each(|text| text.retain(&mask)),
            || raw.alignment.take().map(parse_file).transpose(),
        );
        Ok(Self { sides, alignments: alignments?.unwrap_or_default(), mask, filter_counts })
    }

    pub fn encode(self, preprocessor: &Preprocessor) -> (Bitext, FilterCounts) {
        let mut bitext = Bitext { alignments: self.alignments, ..Bitext::default() };
        let [source, target] = self.sides;
        let get_side = |index: usize| preprocessor.raw_sides.as_ref().map(|sides| &sides[index]);
        rayon::join(
            || extend_corpus(&mut bitext.source, source.lines(), get_side(0)),
            || extend_corpus(&mut bitext.target, target.lines(), get_side(1)),
        );
        (bitext, self.filter_counts)
    }
}

/// Returns the settings of the source and the target, still without their truecasers.
fn learn_conventions(raw: &RawCorpus) -> [RawTextSettings; 2] {
    let languages =
        raw.pairs.languages.clone().map(|language| language.unwrap_or_else(Language::undetermined));
    let learn_side = |side: usize| {
        let (text, other_text) = (&raw.pairs.sides[side], &raw.pairs.sides[1 - side]);
        let sample: Vec<_> = (text.lines().zip(other_text.lines()))
            .step_by(text.len().div_ceil(SAMPLE_PAIR_COUNT).max(1))
            .filter(|(line, other_line)| line.len().max(other_line.len()) <= MAX_SAMPLE_LINE_BYTES)
            .collect();
        let (language, is_target) = (&languages[side], side == 1);
        RawTextSettings {
            language: language.clone(),
            casing: PathBuf::new(),
            title_case: is_target.then(|| uses_title_case(&sample, language, &languages[0])),
            orthography: Some(Orthography::learn(&sample, language)),
        }
    };
    rayon::join(|| learn_side(0), || learn_side(1)).into()
}

/// Trains a truecaser on tokenized `text`, and records its file in `side`.
fn train_truecaser(text: &Text, side: &mut RawTextSettings, staging: &Staging) -> Result<()> {
    side.casing =
        Staging::format_file_name("casing", compute_fingerprint((text, side.language.code())));
    Truecaser::train(text, &side.language, &staging.directory().join(&side.casing))?;
    Ok(())
}

fn apply_mask<T>(items: Vec<T>, mask: &[bool]) -> Vec<T> {
    items.into_iter().zip(mask).filter_map(|(item, &is_kept)| is_kept.then_some(item)).collect()
}

/// Reads target-language text, preprocessed like the corpus.
fn read_lm_text(path: &Path, preprocessor: &Preprocessor) -> Result<Corpus> {
    let (mut lines, mut corpus) = (Lines::open(path)?, Corpus::default());
    loop {
        let mut batch = Text::read_batch(&mut lines, BATCH_LINE_COUNT)?;
        if batch.is_empty() {
            return Ok(corpus);
        }
        let target = preprocessor.raw_sides.as_ref().map(|[_, target]| target);
        if let Some(target) = target {
            tokenize_text(&mut batch, &target.tokenizer);
        }
        let sentences = batch.lines().filter(|line| split_words(line).next().is_some());
        extend_corpus(&mut corpus, sentences, target);
    }
}
