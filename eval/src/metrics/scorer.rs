//! Computes one metric's sufficient statistics against a test set's references.

use std::borrow::Cow;

use polyseme_storage::{Error, Result};
use rayon::prelude::*;

use super::metric::Metric;
use super::options::MetricOptions;
use super::statistics::Statistics;
use super::symbols::{Alphabet, Symbol};
use super::wordnet::{WORDNET_INSTALL_HINT, WordNet};
use super::{bleu, chrf, error_rates, meteor, nist, ter};
use crate::references::References;
use crate::tokenizer::MetricTokenizer;

#[derive(Clone, Copy)]
enum Case {
    Preserved,
    AsciiLowercase,
    Lowercase,
}

/// The case folding and tokenization that a metric applies to each line.
#[derive(Clone, Copy)]
struct Normalizer {
    case: Case,
    tokenizer: MetricTokenizer,
}

impl Normalizer {
    fn new(metric: Metric, references: &References, options: &MetricOptions) -> Self {
        let case = match metric {
            _ if options.lowercase => Case::Lowercase,
            Metric::Meteor | Metric::MeteorNoSynonyms | Metric::Ter => Case::Lowercase,
            Metric::Nist => Case::AsciiLowercase,
            _ => Case::Preserved,
        };
        let tokenizer = match metric {
            Metric::Chrf | Metric::ChrfPlusPlus => MetricTokenizer::None,
            Metric::Ter if !options.tokenize_ter => MetricTokenizer::None,
            _ => options.resolve_tokenizer(references),
        };
        Self { case, tokenizer }
    }

    fn normalize(self, line: &str) -> Cow<'_, str> {
        self.tokenizer.unescape(match self.case {
            Case::Preserved => line.into(),
            Case::AsciiLowercase => line.to_ascii_lowercase().into(),
            Case::Lowercase => line.to_lowercase().into(),
        })
    }
}

/// A metric bound to references. Threads can share it.
pub struct MetricScorer {
    metric: Metric,
    references: References,
    normalizer: Normalizer,
    ngram_counts: Option<nist::NgramCounts>,
    wordnet: Option<WordNet>,
    /// The scorers whose rows, side by side, are those of a combined metric.
    components: Vec<MetricScorer>,
}

impl MetricScorer {
    pub fn new(metric: Metric, references: &References, options: &MetricOptions) -> Result<Self> {
        let normalizer = Normalizer::new(metric, references, options);
        let ngram_counts = (metric == Metric::Nist).then(|| {
            let sentences = (0..references.sentence_count()).into_par_iter();
            let lines = sentences.flat_map_iter(|sentence| references.get(sentence));
            let fingerprints = lines.map(|line| {
                nist::compute_fingerprints(&normalizer.tokenizer.split(&normalizer.normalize(line)))
            });
            nist::NgramCounts::new(&fingerprints.collect::<Vec<_>>())
        });
        let wordnet = (metric == Metric::Meteor).then(|| match options.find_wordnet_directory() {
            Some(directory) => WordNet::read(&directory),
            None => Err(Error::Invalid(WORDNET_INSTALL_HINT.into())),
        });
        let components =
            [Metric::Bleu, Metric::Chrf].into_iter().filter(|_| metric == Metric::BleuChrf);
        let components =
            components.map(|part| Self::new(part, references, options)).collect::<Result<_>>()?;
        let (references, wordnet) = (references.clone(), wordnet.transpose()?);
        Ok(Self { metric, references, normalizer, ngram_counts, wordnet, components })
    }

    /// `None` for METEOR with synonyms if WordNet is not installed.
    pub(crate) fn new_if_available(
        metric: Metric,
        references: &References,
        options: &MetricOptions,
    ) -> Result<Option<Self>> {
        let is_available = metric != Metric::Meteor || options.find_wordnet_directory().is_some();
        is_available.then(|| Self::new(metric, references, options)).transpose()
    }

    pub fn sentence_count(&self) -> usize {
        self.references.sentence_count()
    }

    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// One row for each translation of one sentence. The references are prepared once per call,
    /// so pass a whole n-best list.
    pub fn score_sentence(
        &self,
        sentence: usize,
        translations: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Statistics {
        if let [first, second] = &self.components[..] {
            let translations = Vec::from_iter(translations);
            let texts = Vec::from_iter(translations.iter().map(AsRef::as_ref));
            let [first, second] = [first, second].map(|part| part.score_metric(sentence, &texts));
            let mut statistics = Statistics::new(self.metric.statistic_count());
            for (left, right) in first.rows().zip(second.rows()) {
                statistics.push(&[left, right].concat());
            }
            return statistics;
        }
        self.score_metric(sentence, translations)
    }

    fn score_metric(
        &self,
        sentence: usize,
        translations: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Statistics {
        use chrf::{PLUS_PLUS_STATISTIC_COUNT, STATISTIC_COUNT, create_extractor};
        let lines: Vec<_> =
            self.references.get(sentence).map(|line| self.normalizer.normalize(line)).collect();
        match self.metric {
            Metric::Chrf => {
                return self
                    .collect_rows(translations, create_extractor::<STATISTIC_COUNT>(&lines));
            }
            Metric::ChrfPlusPlus => {
                return self.collect_rows(
                    translations,
                    create_extractor::<PLUS_PLUS_STATISTIC_COUNT>(&lines),
                );
            }
            _ => {}
        }
        let words: Vec<_> =
            lines.iter().map(|line| self.normalizer.tokenizer.split(line)).collect();
        let (alphabet, references) = Alphabet::from_words(&words);
        let alphabet_size = alphabet.size();
        let distance = match self.metric {
            Metric::Ter => ter::count_ter_edits,
            Metric::Wer => error_rates::count_wer_edits,
            Metric::Per => error_rates::count_per_edits,
            Metric::Cder => error_rates::count_cder_edits,
            Metric::Meteor | Metric::MeteorNoSynonyms => {
                let compute_row =
                    meteor::create_extractor(&references, &words, self.wordnet.as_ref());
                return self.collect_word_rows(translations, &alphabet, compute_row);
            }
            Metric::Nist => {
                let counts =
                    self.ngram_counts.as_ref().expect("`new` builds the n-gram counts for NIST");
                return self.collect_word_rows(
                    translations,
                    &alphabet,
                    counts.create_extractor(&references, alphabet_size),
                );
            }
            Metric::Chrf | Metric::ChrfPlusPlus | Metric::BleuChrf => {
                unreachable!("handled before")
            }
            Metric::Bleu => {
                let compute_row = bleu::create_extractor(&references, alphabet_size);
                return self
                    .collect_word_rows(translations, &alphabet, |symbols, _| compute_row(symbols));
            }
        };
        self.collect_word_rows(translations, &alphabet, |symbols, _| {
            error_rates::compute_statistics(distance, symbols, &references, alphabet_size)
        })
    }

    fn collect_rows<const STATISTIC_COUNT: usize>(
        &self,
        translations: impl IntoIterator<Item = impl AsRef<str>>,
        compute_row: impl Fn(&str) -> [f64; STATISTIC_COUNT],
    ) -> Statistics {
        let mut statistics = Statistics::new(STATISTIC_COUNT);
        for translation in translations {
            statistics.push(&compute_row(&self.normalizer.normalize(translation.as_ref())));
        }
        statistics
    }

    fn collect_word_rows<const STATISTIC_COUNT: usize>(
        &self,
        translations: impl IntoIterator<Item = impl AsRef<str>>,
        alphabet: &Alphabet<&str>,
        compute_row: impl Fn(&[Symbol], &[&str]) -> [f64; STATISTIC_COUNT],
    ) -> Statistics {
        self.collect_rows(translations, |line| {
            let words = self.normalizer.tokenizer.split(line);
            compute_row(&alphabet.encode_words(&words), &words)
        })
    }

    /// One row per sentence, for a translation of the whole test set.
    pub fn score_corpus(&self, translations: &[impl AsRef<str> + Sync]) -> Result<Statistics> {
        Ok(self.score_corpora(&[translations])?.swap_remove(0))
    }

    /// Like `score_corpus`, for several outputs in one pass over the references.
    pub(crate) fn score_corpora(
        &self,
        outputs: &[&[impl AsRef<str> + Sync]],
    ) -> Result<Vec<Statistics>> {
        for output in outputs {
            self.references.check_length("the translation", output.len())?;
        }
        let by_sentence: Vec<_> = (0..self.references.sentence_count())
            .into_par_iter()
            .with_max_len(64)
            .map(|sentence| {
                self.score_sentence(sentence, outputs.iter().map(|output| &output[sentence]))
            })
            .collect();
        let mut by_output = vec![Statistics::new(self.metric.statistic_count()); outputs.len()];
        for rows in &by_sentence {
            by_output.iter_mut().zip(rows.rows()).for_each(|(output, row)| output.push(row));
        }
        Ok(by_output)
    }
}
