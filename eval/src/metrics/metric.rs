//! The supported metrics, and the score of each as a function of summed statistics.

use std::fmt;
use std::str::FromStr;

use super::{bleu, chrf, error_rates, meteor, nist};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Metric {
    Bleu,
    Nist,
    Meteor,
    MeteorNoSynonyms,
    Ter,
    Wer,
    Per,
    Cder,
    Chrf,
    ChrfPlusPlus,
    /// A tuning objective: the mean of BLEU and chrF, with a penalty on chrF for long output.
    BleuChrf,
}

impl Metric {
    /// The metrics that are reported by default, in the order of a table's columns.
    pub const DEFAULT: [Self; 9] = [
        Self::Bleu,
        Self::Nist,
        Self::Meteor,
        Self::MeteorNoSynonyms,
        Self::Ter,
        Self::Wer,
        Self::Per,
        Self::Cder,
        Self::Chrf,
    ];
    /// The metrics that are computed only on request.
    pub const OPTIONAL: [Self; 2] = [Self::ChrfPlusPlus, Self::BleuChrf];

    fn get_name_and_label(self) -> (&'static str, &'static str) {
        match self {
            Self::Bleu => ("bleu", "BLEU"),
            Self::Nist => ("nist", "NIST"),
            Self::Meteor => ("meteor", "METEOR"),
            Self::MeteorNoSynonyms => ("meteor_nosyn", "METEOR (no syn)"),
            Self::Ter => ("ter", "TER"),
            Self::Wer => ("wer", "WER"),
            Self::Per => ("per", "PER"),
            Self::Cder => ("cder", "CDER"),
            Self::Chrf => ("chrf", "chrF"),
            Self::ChrfPlusPlus => ("chrf++", "chrF++"),
            Self::BleuChrf => ("bleu+chrf", "BLEU+chrF"),
        }
    }

    /// The identifier that `from_str` parses and JSON uses as a key.
    pub fn name(self) -> &'static str {
        self.get_name_and_label().0
    }

    /// The heading in tables.
    pub fn label(self) -> &'static str {
        self.get_name_and_label().1
    }

    /// The number of decimals that scores are usually printed with.
    pub fn decimals(self) -> usize {
        if self == Self::Nist { 3 } else { 2 }
    }

    pub fn higher_is_better(self) -> bool {
        !matches!(self, Self::Ter | Self::Wer | Self::Per | Self::Cder)
    }

    /// The number of statistics per sentence.
    pub fn statistic_count(self) -> usize {
        match self {
            Self::Bleu => bleu::STATISTIC_COUNT,
            Self::Nist => nist::STATISTIC_COUNT,
            Self::Meteor | Self::MeteorNoSynonyms => meteor::STATISTIC_COUNT,
            Self::Ter | Self::Wer | Self::Per | Self::Cder => error_rates::STATISTIC_COUNT,
            Self::Chrf => chrf::STATISTIC_COUNT,
            Self::ChrfPlusPlus => chrf::PLUS_PLUS_STATISTIC_COUNT,
            Self::BleuChrf => bleu::STATISTIC_COUNT + chrf::STATISTIC_COUNT,
        }
    }

    /// The score of summed statistics: a percentage, except for NIST. The sum may be weighted.
    pub fn score(self, total: &[f64]) -> f64 {
        match self {
            Self::Bleu => bleu::score(total),
            Self::Nist => nist::score(total),
            Self::Meteor | Self::MeteorNoSynonyms => meteor::score(total),
            Self::Ter | Self::Wer | Self::Per | Self::Cder => error_rates::score(total),
            Self::Chrf | Self::ChrfPlusPlus => chrf::score(total),
            Self::BleuChrf => {
                let (bleu_total, chrf_total) = total.split_at(bleu::STATISTIC_COUNT);
                let chrf = chrf::score(chrf_total) * chrf::compute_length_penalty(chrf_total);
                (bleu::score(bleu_total) + chrf) / 2.0
            }
        }
    }

    /// The components that are usually reported with the score: BLEU's precisions and lengths.
    pub fn format_details(self, total: &[f64]) -> Option<String> {
        (self == Self::Bleu).then(|| bleu::format_details(total))
    }

    /// The score of one sentence's row.
    pub(crate) fn score_sentence(self, row: &[f64]) -> f64 {
        if self == Self::Bleu { bleu::score_sentence(row) } else { self.score(row) }
    }

    /// The score, negated for error rates so that higher is always better.
    pub fn gain(self, total: &[f64]) -> f64 {
        self.sign() * self.score(total)
    }

    /// 1 if higher is better, and -1 for error rates.
    pub(crate) fn sign(self) -> f64 {
        if self.higher_is_better() { 1.0 } else { -1.0 }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let name = name.trim().to_lowercase().replace('-', "_");
        let metrics = Self::DEFAULT.into_iter().chain(Self::OPTIONAL);
        metrics.clone().find(|metric| metric.name() == name).ok_or_else(|| {
            format!("expected one of {}", Vec::from_iter(metrics.map(Self::name)).join(", "))
        })
    }
}
