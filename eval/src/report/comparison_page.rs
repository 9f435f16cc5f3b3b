//! The comparison as one HTML page: the table, then the sentences side by side.

use askama::Template;
use polyseme_storage::OutputKind;
use serde::Serialize;

use super::html::{Page, render_data_script};
use super::phrases;
use super::summary::Summary;
use crate::metrics::Metric;
use crate::output::Output;
use crate::significance::{Comparison, ScoredSystem};

const TITLE: &str = "Translations compared";

#[derive(Template)]
#[template(path = "comparison.html")]
struct Body<'a> {
    summary: Summary<'a>,
}

#[derive(Serialize)]
struct PageData<'a> {
    metrics: Vec<MetricData>,
    sets: Vec<SetData<'a>>,
}

#[derive(Serialize)]
struct MetricData {
    label: &'static str,
    decimals: usize,
    /// 1 if higher scores are better, and -1 for error rates.
    sign: i8,
}

#[derive(Serialize)]
struct SetData<'a> {
    name: &'a str,
    source: &'a [String],
    references: Vec<Vec<&'a str>>,
    systems: Vec<SystemData<'a>>,
}

/// `scores`, `sentence_scores` and `p_values` have one element per available metric.
#[derive(Serialize)]
struct SystemData<'a> {
    name: &'a str,
    /// The 1-based number of the displayed run, and the number of runs.
    run: [usize; 2],
    lines: Vec<&'a str>,
    scores: Vec<f64>,
    /// In thousandths.
    sentence_scores: Vec<Vec<i32>>,
    /// Against each system of the test set.
    p_values: Vec<Vec<f64>>,
}

impl<'a> ScoredSystem<'a> {
    /// The run with the median score on the first metric; the worse one if the run count is even.
    fn select_median_run(&self, metrics: &[Metric]) -> usize {
        let mut measured = metrics.iter().zip(&self.measurements);
        let first =
            measured.find_map(|(metric, measurement)| Some((metric, measurement.as_ref()?)));
        let Some((metric, first)) = first else { return 0 };
        let gain = |run: usize| metric.sign() * first.distribution.run_scores[run];
        let mut runs: Vec<_> = (0..self.system.runs.len()).collect();
        runs.sort_by(|&left, &right| gain(left).total_cmp(&gain(right)));
        runs[(runs.len() - 1) / 2]
    }

    fn get_displayed_runs(&self, metrics: &[Metric]) -> phrases::DisplayedRuns<'a> {
        let runs = &self.system.runs;
        phrases::DisplayedRuns { run: &runs[self.select_median_run(metrics)], first_run: &runs[0] }
    }

    fn build_page_data(&self, metrics: &[Metric], all_systems: &[ScoredSystem]) -> SystemData<'a> {
        let run = self.select_median_run(metrics);
        let mut data = SystemData {
            name: &self.system.name,
            run: [run + 1, self.system.runs.len()],
            lines: self.system.runs[run].iter().map(Output::as_ref).collect(),
            scores: Vec::new(),
            sentence_scores: Vec::new(),
            p_values: Vec::new(),
        };
        for (column, metric) in metrics.iter().enumerate() {
            let Some(measurement) = &self.measurements[column] else { continue };
            let others = all_systems.iter().flat_map(|other| &other.measurements[column]);
            let thousandths = |row| (1000.0 * metric.score_sentence(row)).round() as i32;
            data.scores.push(measurement.distribution.score());
            data.sentence_scores.push(measurement.runs[run].rows().map(thousandths).collect());
            data.p_values.push(
                others
                    .map(|other| measurement.distribution.compute_p_value(&other.distribution))
                    .collect(),
            );
        }
        data
    }
}

/// The run of one system that the report displays.
pub struct DisplayedRun {
    pub index: usize,
    /// On the first metric, in thousandths.
    pub sentence_scores: Vec<i32>,
}

impl Comparison<'_> {
    pub fn get_displayed_run(&self, set_index: usize, system_index: usize) -> DisplayedRun {
        let system = &self.sets[set_index].1[system_index];
        let data = system.build_page_data(&self.settings.metrics, &[]);
        let sentence_scores = data.sentence_scores.into_iter().next().unwrap_or_default();
        DisplayedRun { index: data.run[0] - 1, sentence_scores }
    }
}

fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Recognises a page from [`render_report`], for the overwrite policy.
pub fn get_report_kind() -> OutputKind {
    OutputKind::new("comparison report", |prefix| {
        let title_element = format!("<title>{TITLE} · Polyseme</title>");
        prefix.starts_with(b"<!DOCTYPE html>")
            && memchr::memmem::find(prefix, title_element.as_bytes()).is_some()
    })
}

/// Renders `comparison` as a self-contained HTML page.
pub fn render_report(comparison: &Comparison) -> String {
    let metrics = &comparison.settings.metrics;
    let first_set_systems = &comparison.sets[0].1;
    let available = metrics
        .iter()
        .zip(&first_set_systems[0].measurements)
        .filter(|(_, measurement)| measurement.is_some());
    let describe = |(metric, _): (&Metric, _)| MetricData {
        label: metric.label(),
        decimals: metric.decimals(),
        sign: metric.sign() as _,
    };
    let sets = comparison.sets.iter().map(|(set, scored_systems)| SetData {
        name: &set.name,
        source: &set.source,
        references: (0..set.references.sentence_count())
            .map(|sentence| set.references.get(sentence).collect())
            .collect(),
        systems: scored_systems
            .iter()
            .map(|scored| scored.build_page_data(metrics, scored_systems))
            .collect(),
    });
    let data = PageData { metrics: available.map(describe).collect(), sets: sets.collect() };
    let displayed_runs = comparison.sets.iter().map(|(_, scored_systems)| {
        scored_systems.iter().map(|scored| scored.get_displayed_runs(metrics)).collect()
    });

    let mut body = Body { summary: Summary::new(comparison, None) }.to_string();
    body += &render_data_script("comparison", &data);
    phrases::write_data_scripts(&mut body, displayed_runs);
    let sentence_count = data.sets.iter().map(|set| set.references.len()).sum();
    let counts = [
        (first_set_systems.len(), "system"),
        (data.sets.len(), "test set"),
        (sentence_count, "sentence"),
    ];
    let page = Page {
        title: TITLE,
        subtitle: &counts.map(|(count, noun)| format_count(count, noun)).join(" · "),
        style: super::html::COMPARISON_STYLE,
        body: &body,
        script: concat!(
            include_str!("../../templates/phrases.js"),
            include_str!("../../templates/sentences.js")
        ),
        can_fetch: false,
    };
    page.render()
}
