//! Writes the files of a report.

use super::page;
use super::points::format_points;
use super::results::Results;
use crate::{ProbeOutput, Result};

/// Writes `report.html`, `results.json`, `points.tsv` and `plots/`.
pub fn write_report(results: &Results, output: &mut ProbeOutput) -> Result<()> {
    let json = serde_json::to_string_pretty(results).expect("every map has string keys");
    output.add_file("results.json", json + "\n");
    let points = format_points(results.words).expect("records of equal length, written to memory");
    output.add_file("points.tsv", points);
    let page = page::render_page(results, output)?;
    output.add_file("report.html", page);
    output.replace_report()
}
