//! The report's tables.

use askama::Template;
use polyseme_eval::align_columns;

use crate::accuracy::{OutcomeCounts, SystemScore};
use crate::analysis::Proportion;
use crate::{EncoderResult, LayerResult, WordResult};

/// A table of text. The first cell of each row is its heading.
#[derive(Template)]
#[template(path = "table.html")]
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    fn new<'a>(header: impl IntoIterator<Item = &'a str>, rows: Vec<Vec<String>>) -> Self {
        Self { header: header.into_iter().map(str::to_owned).collect(), rows }
    }

    /// Formats the table for a terminal.
    pub fn format_text(&self) -> String {
        align_columns(&[std::slice::from_ref(&self.header), &self.rows].concat(), 1)
    }
}

fn format_index(value: Option<f64>) -> String {
    value.map_or("–".into(), |value| format!("{value:.3}"))
}

fn format_percentage(proportion: Option<f64>) -> String {
    proportion.map_or("–".into(), |proportion| format!("{:.1}", 100.0 * proportion))
}

fn format_interval(proportion: Option<Proportion>) -> String {
    proportion.map_or("–".into(), |Proportion { value, low, high }| {
        format!("{:.1} ({:.1}–{:.1})", 100.0 * value, 100.0 * low, 100.0 * high)
    })
}

const SVM_HEADER: [&str; 4] = ["SVM 80/20", "SVM 5-fold", "Majority", "Shuffled"];

fn format_svm_cells(word: &WordResult, layer: &LayerResult) -> [String; 4] {
    [
        format_percentage(layer.svm.map(|svm| svm.holdout)),
        format_interval(layer.svm.map(|svm| svm.cross_validation)),
        format_percentage(word.majority_baseline),
        format_percentage(layer.svm.map(|svm| svm.shuffled.value)),
    ]
}

/// Each encoder's last layer, word by word.
pub fn create_last_layer_table(words: &[WordResult]) -> Table {
    let mut rows = Vec::new();
    for word in words {
        for encoder in &word.encoders {
            let layer = encoder.get_last_layer();
            let mut row = vec![word.word.clone(), encoder.name.clone()];
            row.extend(
                [layer.all.pca_indices.dunn, layer.all.pca_indices.davies_bouldin]
                    .map(format_index),
            );
            row.extend(format_svm_cells(word, layer));
            rows.push(row);
        }
    }
    Table::new(["Word", "Encoder", "Dunn", "DB"].into_iter().chain(SVM_HEADER), rows)
}

pub fn create_layer_table(word: &WordResult, encoder: &EncoderResult) -> Table {
    let mut header = vec!["Layer", "Dunn", "DB", "Dunn, full", "DB, full"];
    if encoder.get_last_layer().correctly_translated.is_some() {
        header.extend(["Dunn, correct", "DB, correct"]);
    }
    let format_row = |layer: &LayerResult| {
        let correct = layer.correctly_translated.as_ref().map(|correct| correct.pca_indices);
        let all_indices =
            [layer.all.pca_indices, layer.all.full_indices].into_iter().chain(correct);
        let indices = all_indices
            .flat_map(|indices| [indices.dunn, indices.davies_bouldin])
            .map(format_index);
        [layer.layer.clone()]
            .into_iter()
            .chain(indices)
            .chain(format_svm_cells(word, layer))
            .collect()
    };
    Table::new(
        header.into_iter().chain(SVM_HEADER),
        encoder.layers.iter().map(format_row).collect(),
    )
}

/// A row per system. All were judged on the same sentences, so they have the same groups.
pub fn create_system_table(systems: &[SystemScore]) -> Table {
    let header = ["System", "Accuracy", "Correct", "Wrong", "Neither", "Precision", "Recall", "F1"];
    let format_row = |SystemScore { system, total, .. }: &SystemScore| {
        let mut row = vec![system.clone(), format_interval(total.accuracy)];
        row.extend([total.correct, total.wrong, total.neither].map(|count| count.to_string()));
        row.extend([total.precision, total.recall, total.f1].map(format_percentage));
        row
    };
    Table::new(header, systems.iter().map(format_row).collect())
}

/// Accuracy per named subset of the sentences (rows) and system (columns).
pub fn create_breakdown_table<'a>(
    heading: &str,
    systems: &'a [SystemScore],
    names: impl Iterator<Item = &'a String>,
    get_counts: impl Fn(&'a SystemScore, &str) -> &'a OutcomeCounts,
) -> Table {
    let format_row = |name: &String| {
        let mut row =
            vec![name.clone(), get_counts(&systems[0], name).count_sentences().to_string()];
        let accuracies = systems.iter().map(|system| get_counts(system, name).accuracy);
        row.extend(
            accuracies
                .map(|accuracy| format_percentage(accuracy.map(|proportion| proportion.value))),
        );
        row
    };
    let systems = systems.iter().map(|system| system.system.as_str());
    Table::new([heading, "Sentences"].into_iter().chain(systems), names.map(format_row).collect())
}
