//! The trained aligner and its file.

use std::path::Path;

use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter};
use polyseme_storage::{Error, OutputKind, Result};
use polyseme_text::{Alignments, Corpus, StoredVocab, Vocab};
use polyseme_util::Progress;
use rayon::prelude::*;

use crate::counts::{NULL_WORD, PairCount};
use crate::decoding::PosteriorDecoder;
use crate::jumps::{Histogram, JumpModel};
use crate::lexicon::Lexicon;
use crate::posteriors::AlignmentModel;
use crate::side_vocabulary::SideVocabulary;
use crate::symmetrize::Heuristic;
use crate::training::{Statistics, train};

/// The longest sentence that can be aligned.
pub const MAX_SENTENCE_WORDS: usize = u16::MAX as usize;

const FORMAT: FileFormat = FileFormat { name: "word aligner", tag: *b"aligner ", version: 1 };
const SIDES: [&str; 2] = ["source", "target"];
/// The number of sentence pairs per progress report.
const BATCH_PAIRS: usize = 16_384;
/// The fraction of [`align`]'s time spent in training.
const TRAINING_FRACTION: f64 = 0.8;

/// Trains an aligner on a corpus and aligns that corpus with the default heuristic.
pub fn align(source: &Corpus, target: &Corpus, progress: Progress) -> Result<Alignments> {
    let aligner =
        Aligner::train(source, target, &|fraction| progress(TRAINING_FRACTION * fraction))?;
    let alignment_progress =
        |fraction| progress(TRAINING_FRACTION + (1.0 - TRAINING_FRACTION) * fraction);
    aligner.align(source, target, Heuristic::default(), &alignment_progress)
}

pub struct Aligner {
    vocabularies: [SideVocabulary; 2],
    statistics: Statistics,
}

impl Aligner {
    /// Trains on two line-parallel corpora. Pairs with an empty side are skipped.
    pub fn train(source: &Corpus, target: &Corpus, progress: Progress) -> Result<Self> {
        check_corpora(source, target)?;
        let vocabularies = rayon::join(
            || SideVocabulary::from_corpus(source),
            || SideVocabulary::from_corpus(target),
        )
        .into();
        let statistics = train([source, target], &vocabularies, progress);
        Ok(Self { vocabularies, statistics })
    }

    /// Aligns any corpus, with one row per sentence pair. Each pair is aligned independently.
    pub fn align(
        &self,
        source: &Corpus,
        target: &Corpus,
        heuristic: Heuristic,
        progress: Progress,
    ) -> Result<Alignments> {
        check_corpora(source, target)?;
        let lexicon = Lexicon::new(&self.vocabularies, &self.statistics.links);
        let words =
            lexicon.compute_word_parameters(&self.vocabularies, [&source.vocab, &target.vocab]);
        let jumps = self.statistics.jumps.each_ref().map(JumpModel::new);
        let model = AlignmentModel { lexicon: &lexicon, words: &words, jumps: Some(&jumps) };

        let mut alignments = Alignments::default();
        for start in (0..source.len()).step_by(BATCH_PAIRS) {
            let batch = (start..source.len().min(start + BATCH_PAIRS)).into_par_iter();
            let rows = batch.map_init(PosteriorDecoder::default, |decoder, index| {
                let pair = [source.sentence(index), target.sentence(index)];
                heuristic.symmetrize(decoder.decode(model, pair), pair.map(<[u32]>::len))
            });
            rows.collect::<Vec<_>>().into_iter().for_each(|row| alignments.push(row));
            progress(alignments.len() as f64 / source.len() as f64);
        }
        Ok(alignments)
    }

    /// The existing files that [`save`](Self::save) may replace under an overwrite policy.
    pub fn output_kind() -> OutputKind {
        OutputKind::from_format(&FORMAT)
    }

    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut writer = ModelFileWriter::create(path, &FORMAT)?;
        for (side, name) in SIDES.into_iter().enumerate() {
            self.vocabularies[side].words.write_to(&mut writer, name)?;
            writer.write_section(
                &format!("{name}.frequencies"),
                &self.vocabularies[side].frequencies,
            )?;
            writer.write_section(&format!("{name}.jumps"), &self.statistics.jumps[side].0)?;
        }
        writer.write_section("links", &self.statistics.links)?;
        writer.finish().map(drop)
    }

    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let model_file = ModelFile::open(path, &FORMAT)?;
        let vocabularies =
            [read_vocabulary(&model_file, SIDES[0])?, read_vocabulary(&model_file, SIDES[1])?];

        let links = model_file.read_section::<PairCount>("links")?.to_vec();
        let mut statistics = Statistics { links, ..Statistics::default() };
        for (counts, name) in statistics.jumps.iter_mut().zip(SIDES) {
            let stored = model_file.read_section::<Histogram>(&format!("{name}.jumps"))?;
            if stored.len() != counts.0.len() {
                let (actual, expected) = (stored.len(), counts.0.len());
                let message =
                    format!("section `{name}.jumps` has {actual} classes, expected {expected}");
                return Err(model_file.corrupted(message));
            }
            check_counts(
                &model_file,
                &format!("{name}.jumps"),
                stored.as_flattened().iter().copied(),
            )?;
            counts.0.copy_from_slice(&stored);
        }
        let is_known = |side: usize, id: u32| (id as usize) < vocabularies[side].words.len();
        let has_valid_ids = |pair: &PairCount| match (pair.source, pair.target) {
            (NULL_WORD, target) => is_known(1, target),
            (source, target) => is_known(0, source) && (target == NULL_WORD || is_known(1, target)),
        };
        if let Some(index) = statistics.links.iter().position(|pair| !has_valid_ids(pair)) {
            let message =
                format!("section `links`: word id at index {index} is outside the vocabulary");
            return Err(model_file.corrupted(message));
        }
        check_counts(&model_file, "links", statistics.links.iter().map(|pair| pair.count))?;
        if !statistics.links.is_sorted_by(|first, second| first.key() < second.key()) {
            return Err(model_file.corrupted("section `links` is not strictly sorted"));
        }
        Ok(Self { vocabularies, statistics })
    }
}

fn check_counts(
    model_file: &ModelFile,
    section: &str,
    counts: impl Iterator<Item = f32>,
) -> Result<()> {
    match counts.enumerate().find(|(_, count)| !(0.0..1e12).contains(count)) {
        Some((index, count)) => Err(model_file.corrupted(format!(
            "section `{section}`: count {count} at index {index} is outside 0..1e12"
        ))),
        None => Ok(()),
    }
}

fn read_vocabulary(model_file: &ModelFile, name: &str) -> Result<SideVocabulary> {
    let mut words = Vocab::default();
    for word in StoredVocab::open(model_file, name)?.iter() {
        words.intern(word);
    }
    let frequencies = model_file.read_section::<u32>(&format!("{name}.frequencies"))?.to_vec();
    if frequencies.len() != words.len() {
        let (actual, expected) = (frequencies.len(), words.len());
        let message =
            format!("section `{name}.frequencies` has {actual} values, expected {expected}");
        return Err(model_file.corrupted(message));
    }
    Ok(SideVocabulary::new(words, frequencies))
}

fn check_corpora(source: &Corpus, target: &Corpus) -> Result<()> {
    Error::check_lengths(
        ("the source".as_ref(), source.len()),
        ("the target".as_ref(), target.len()),
    )?;
    for (corpus, name) in [source, target].into_iter().zip(SIDES) {
        if let Some(index) =
            corpus.sentences.iter().position(|words| words.len() > MAX_SENTENCE_WORDS)
        {
            return Err(Error::Invalid(format!(
                "{name} sentence {} has more than {MAX_SENTENCE_WORDS} words, too many to align; \
                 put one sentence on each line",
                index + 1
            )));
        }
    }
    Ok(())
}
