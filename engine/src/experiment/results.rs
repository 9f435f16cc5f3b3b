//! Renders an experiment's results as tables, outputs, weights and a report.

use std::collections::BTreeMap;

use polyseme_eval::{
    Comparison, ComparisonSettings, TableFormat, TestSet, align_columns, render_report,
};
use polyseme_storage::sanitize_file_name;

use super::counts::TargetCounts;
use crate::error::Result;
use crate::model::{System, SystemWeights};
use crate::sense::Sense;
use crate::tuning::Tuned;

pub const REPORT_FILE: &str = "report.html";
const TABLE_FORMATS: [(TableFormat, &str); 3] =
    [(TableFormat::Text, "txt"), (TableFormat::Markdown, "md"), (TableFormat::Latex, "tex")];

pub struct Results {
    /// The systems that ran, each with its tuning runs. The first is the baseline.
    pub tuned: Vec<(System, Vec<Tuned>)>,
    /// Their translations, in the same order.
    pub sets: Vec<TestSet>,
    pub counts: Vec<TargetCounts>,
    /// Caveats for the reader of the tables.
    pub notes: Vec<String>,
}

pub struct RenderedResults {
    /// The tables, counts and notes, for a terminal.
    pub summary: String,
    /// Relative paths with their contents.
    pub files: Vec<(String, String)>,
}

impl Results {
    pub fn render(&self, settings: &ComparisonSettings) -> Result<RenderedResults> {
        let mut comparison = Comparison::new(&self.sets, settings)?;
        for (system, _) in self.tuned.iter().filter(|(system, _)| self.is_second_baseline(system)) {
            comparison.add_baseline(&system.format_label())?;
        }
        let (mut sections, mut files) = (Vec::new(), Vec::new());
        let mut add_table =
            |stem: &str, title: &str, format_table: &dyn Fn(TableFormat) -> String| {
                for (format, extension) in TABLE_FORMATS {
                    files.push((format!("{stem}.{extension}"), format_table(format)));
                }
                sections.push(format!("{title}\n\n{}", format_table(TableFormat::Text)));
            };
        for (number, (title, labels)) in (1..).zip(self.list_tables()) {
            let labels = Vec::from_iter(labels.iter().map(String::as_str));
            add_table(&format!("table{number}"), &format!("Table {number}: {title}"), &|format| {
                comparison.format_table_for(&labels, format)
            });
        }
        let counts = align_columns(&TargetCounts::format_rows(&self.counts), 2);
        sections.push(format!("Targets\n\n{counts}"));
        sections.extend(self.notes.iter().map(|note| format!("{note}\n")));
        let summary = sections.join("\n");
        let counts_json = serde_json::to_string_pretty(&self.counts).expect("counts serialize");
        files.extend([
            ("summary.txt".into(), summary.clone()),
            ("counts.json".into(), counts_json + "\n"),
            ("scores.json".into(), comparison.format_table(TableFormat::Json)),
            (REPORT_FILE.into(), render_report(&comparison)),
        ]);
        self.add_run_files(&mut files);
        Ok(RenderedResults { summary, files })
    }

    /// Whether the tables also give p-values against `system`: WSD and the control are what PSD
    /// must beat, and PSD is what the joint model or a plug-in must add to.
    fn is_second_baseline(&self, system: &System) -> bool {
        let mut others = self.tuned.iter().map(|(other, _)| other);
        match system.sense {
            _ if !system.plugins.is_empty() => false,
            Sense::Wsd | Sense::Control => others.any(|other| other.sense == Sense::Psd),
            Sense::Psd => {
                others.any(|other| other.sense == Sense::Joint || !other.plugins.is_empty())
            }
            Sense::Joint => {
                others.any(|other| other.sense == Sense::Joint && !other.plugins.is_empty())
            }
            _ => false,
        }
    }

    /// The title and row labels of the paper's two tables and, if plug-ins ran, of a third.
    fn list_tables(&self) -> Vec<(&'static str, Vec<String>)> {
        let list_labels = |senses: &[Sense]| {
            let labels = senses.iter().map(|sense| sense.label().to_owned());
            Vec::from_iter([self.tuned[0].0.format_label()].into_iter().chain(labels))
        };
        let mut tables = vec![
            (
                "single-word WSD",
                list_labels(&[Sense::Wsd, Sense::WsdNounsVerbs, Sense::WsdFrequent]),
            ),
            ("WSD and PSD", list_labels(&[Sense::Wsd, Sense::Control, Sense::Psd, Sense::Joint])),
        ];
        let systems = self.tuned.iter().map(|(system, _)| system);
        let extended = systems.filter(|system| !system.plugins.is_empty());
        let extended_labels = Vec::from_iter(extended.map(System::format_label));
        if !extended_labels.is_empty() {
            tables.push((
                "added features",
                [list_labels(&[Sense::Psd, Sense::Joint]), extended_labels].concat(),
            ));
        }
        tables
    }

    fn add_run_files(&self, files: &mut Vec<(String, String)>) {
        for (system_index, (system, runs)) in self.tuned.iter().enumerate() {
            for (run_index, run) in runs.iter().enumerate() {
                let stem = format!("{}.{}", system.name, run_index + 1);
                let weights = SystemWeights { weights: run.translator.named_weights() };
                let section =
                    BTreeMap::from([("systems", BTreeMap::from([(&system.name, weights)]))]);
                let section = toml::to_string(&section).expect("weights serialize");
                files.push((format!("weights/{stem}.toml"), section));
                for (number, set) in (1..).zip(&self.sets) {
                    let outputs = set.systems[system_index].runs[run_index].iter();
                    let text = outputs.flat_map(|output| [&output.translation, "\n"]).collect();
                    let directory = format!("{number}-{}", sanitize_file_name(&set.name));
                    files.push((format!("outputs/{directory}/{stem}.txt"), text));
                }
            }
        }
    }
}
