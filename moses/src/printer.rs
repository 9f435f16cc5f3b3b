//! Translations, n-best lines and alignments, formatted exactly as Moses formats them.

use std::fmt::{self, Display, Write};
use std::ops::Range;

use polyseme_decoder::{FeatureLayout, Origin, Translation};
use polyseme_engine::translator::Response;
use polyseme_phrase_table::SixDigits;

use crate::error::Result;
use crate::features::{DeclaredFeature, FeatureKind};
use crate::output_files::Stream;
use crate::parameters::Parameters;
use crate::search_graph::write_search_graph;

/// `|||` in the text must not read as a field separator.
const ESCAPED_SEPARATOR: &str = "&#124;&#124;&#124;";

/// The output options of a run.
pub(crate) struct Printer {
    /// The prefix and suffix of OOV words.
    unknown_affixes: Option<(String, String)>,
    prints_segmentation: bool,
    /// Moses prints the MBR translation without its score, id or alignment.
    is_mbr: bool,
    prints_score: bool,
    prints_id: bool,
    prints_alignment: bool,
    sorts_alignment_by_target: bool,
    labels_n_best: bool,
    prints_n_best_segmentation: bool,
    prints_n_best_alignment: bool,
    /// The name of each feature in n-best lines, and the offsets of its tunable values.
    n_best_features: Vec<(String, Vec<usize>)>,
}

/// Displays as `3` or `3-5`, with an inclusive end.
struct InclusiveRange(Range<usize>);

impl Display for InclusiveRange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Range { start, end } = self.0;
        if end > start + 1 {
            write!(formatter, "{start}-{}", end - 1)
        } else {
            write!(formatter, "{start}")
        }
    }
}

impl Printer {
    pub fn new(parameters: &Parameters) -> Result<Self> {
        let prefix = parameters.get("unknown-word-prefix")?.unwrap_or("UNK".into());
        let suffix = parameters.get("unknown-word-suffix")?.unwrap_or_default();
        Ok(Self {
            unknown_affixes: parameters.is_enabled("mark-unknown")?.then_some((prefix, suffix)),
            prints_segmentation: parameters.is_enabled("report-segmentation")?,
            is_mbr: parameters.is_enabled("minimum-bayes-risk")?,
            prints_score: parameters.is_enabled("output-hypo-score")?,
            prints_id: parameters.is_enabled("print-id")?,
            prints_alignment: parameters.is_enabled("print-alignment-info")?,
            sorts_alignment_by_target: parameters.is_enabled("sort-word-alignment")?,
            labels_n_best: parameters.get_boolean("labeled-n-best-list")?.unwrap_or(true),
            prints_n_best_segmentation: parameters.is_enabled("include-segmentation-in-n-best")?,
            prints_n_best_alignment: parameters.is_enabled("print-alignment-info-in-n-best")?,
            n_best_features: Vec::new(),
        })
    }

    /// N-best lines show the tunable values of `features`, in that order.
    pub fn select_features(&mut self, features: &[DeclaredFeature], layout: &FeatureLayout) {
        for feature in features {
            let range = match feature.kind {
                FeatureKind::Sense { .. } => layout.scorer_range(0),
                _ => layout
                    .get(&feature.format_decoder_name())
                    .map_or(0..0, |entry| entry.range.clone()),
            };
            let tunable = range.enumerate().filter(|&(index, _)| feature.is_tunable(index));
            let offsets = Vec::from_iter(tunable.map(|(_, offset)| offset));
            if !offsets.is_empty() {
                self.n_best_features.push((feature.name.clone(), offsets));
            }
        }
    }

    pub fn write_stream(
        &self,
        output: &mut String,
        stream: Stream,
        id: i64,
        response: &Response,
    ) -> fmt::Result {
        // As in Moses, the printed translation heads the n-best list.
        let list_head = response.n_best.first().filter(|_| !self.is_mbr);
        let best = &list_head.unwrap_or(&response.best).derivation;
        match stream {
            Stream::NBest => {
                let mut hypotheses = response.n_best.iter();
                return hypotheses.try_for_each(|hypothesis| {
                    self.write_n_best_line(output, id, &hypothesis.derivation)
                });
            }
            Stream::Graph => return write_search_graph(output, id, &response.graph),
            Stream::Best => self.write_best(output, id, best)?,
            Stream::Alignment => self.write_alignment(output, best)?,
            Stream::Unknown => {
                for phrase in best.phrases.iter().filter(|phrase| phrase.origin == Origin::Unknown)
                {
                    output.extend([&response.source[phrase.source.start], " "]);
                }
            }
        }
        output.write_char('\n')
    }

    fn write_best(&self, output: &mut String, id: i64, translation: &Translation) -> fmt::Result {
        if self.is_mbr {
            return self.write_words(output, translation);
        }
        if self.prints_score {
            write!(output, "{} ", SixDigits(translation.score.into()))?;
        }
        if self.prints_id {
            write!(output, "{id} ")?;
        }
        self.write_words(output, translation)?;
        if self.prints_alignment {
            output.push_str("||| ");
            self.write_alignment(output, translation)?;
        }
        Ok(())
    }

    fn write_n_best_line(
        &self,
        output: &mut String,
        id: i64,
        translation: &Translation,
    ) -> fmt::Result {
        write!(output, "{id} ||| ")?;
        self.write_words(output, translation)?;
        output.push_str(" |||");
        for (name, offsets) in &self.n_best_features {
            if self.labels_n_best {
                output.extend([" ", name, "="]);
            }
            for &offset in offsets {
                write!(output, " {}", SixDigits(translation.features[offset].into()))?;
            }
        }
        write!(output, " ||| {}", SixDigits(translation.score.into()))?;
        if self.prints_n_best_segmentation {
            output.push_str(" |||");
            let mut target_start = 0;
            for phrase in &translation.phrases {
                let target = target_start..target_start + phrase.words.len();
                target_start = target.end;
                write!(
                    output,
                    " {}={}",
                    InclusiveRange(phrase.source.clone()),
                    InclusiveRange(target)
                )?;
            }
        }
        if self.prints_n_best_alignment {
            output.push_str(" ||| ");
            self.write_alignment(output, translation)?;
        }
        output.write_char('\n')
    }

    /// Source-target links, counted from the start of the sentence.
    fn write_alignment(&self, output: &mut String, translation: &Translation) -> fmt::Result {
        let mut target_start = 0;
        for phrase in &translation.phrases {
            let mut links = phrase.alignment.clone();
            if self.sorts_alignment_by_target {
                links.sort_by_key(|link| link.target);
            }
            for link in links {
                let source = phrase.source.start + usize::from(link.source);
                write!(output, "{source}-{} ", target_start + usize::from(link.target))?;
            }
            target_start += phrase.words.len();
        }
        Ok(())
    }

    fn write_words(&self, output: &mut String, translation: &Translation) -> fmt::Result {
        for phrase in &translation.phrases {
            let affixes =
                self.unknown_affixes.as_ref().filter(|_| phrase.origin == Origin::Unknown);
            let (prefix, suffix) = affixes.map_or(("", ""), |(prefix, suffix)| (prefix, suffix));
            for word in &phrase.words {
                let word = if word == "|||" { ESCAPED_SEPARATOR } else { word };
                output.extend([prefix, word, suffix, " "]);
            }
            if self.prints_segmentation && !phrase.words.is_empty() {
                write!(output, "|{}-{}| ", phrase.source.start, phrase.source.end - 1)?;
            }
        }
        Ok(())
    }
}

/// Lines of `id ||| text ||| features ||| score`, with the final text and every feature at full
/// precision.
pub fn format_n_best_list(id: usize, response: &Response) -> String {
    let mut list = String::new();
    for hypothesis in &response.n_best {
        _ = write!(list, "{id} ||| {} |||", hypothesis.text.replace("|||", ESCAPED_SEPARATOR));
        for feature in response.features.iter() {
            list.extend([" ", &feature.name, "="]);
            for value in &hypothesis.derivation.features[feature.range.clone()] {
                _ = write!(list, " {value}");
            }
        }
        _ = writeln!(list, " ||| {}", hypothesis.derivation.score);
    }
    list
}
