//! Scatter plots and bar charts as SVG, which serve both in the page and as files.

use askama::Template;
use polyseme_eval::escape_control_characters;
use polyseme_text::lexical_sample::SenseExample;

use crate::{Clustering, SenseCount};

const PALETTE: [&str; 10] = [
    "#3b78c3", "#ee8a1e", "#2e9e62", "#d8434a", "#9067c6", "#20b0c0", "#d66cb4", "#9a6a4c",
    "#a9ad22", "#7c8594",
];
/// Pixel sizes of the plot areas. They must match the templates.
const SCATTER_SIZE: f32 = 280.0;
const BAR_HEIGHT: f64 = 130.0;
/// Upper estimate of a label character's width, in pixels.
const CHARACTER_WIDTH: usize = 7;

pub fn get_color(index: &usize) -> String {
    match PALETTE.get(*index) {
        Some(&color) => color.into(),
        // Golden-angle steps keep successive hues distinct.
        None => format!("hsl({}, 55%, 55%)", index * 137 % 360),
    }
}

#[derive(Template)]
#[template(path = "scatter.svg")]
pub struct ScatterPlot<'a> {
    title: String,
    explained_percentages: [f32; 2],
    radius: f32,
    series: Vec<ScatterSeries<'a>>,
    /// A standalone SVG embeds its legend and sentences; the page stores them once for all plots.
    pub is_standalone: bool,
}

/// The points of one sense.
struct ScatterSeries<'a> {
    sense: &'a SenseCount,
    color: String,
    markers: Vec<Marker<'a>>,
}

struct Marker<'a> {
    x: f32,
    y: f32,
    example_index: usize,
    sentence: &'a str,
}

impl<'a> ScatterPlot<'a> {
    pub fn new(
        title: String,
        clustering: &Clustering,
        senses: &'a [SenseCount],
        examples: &'a [SenseExample],
    ) -> Self {
        let [(left, right), (bottom, top)] = [0, 1].map(|axis| {
            let values = clustering.points.iter().map(|point| point.position[axis]);
            values.fold((0f32, 0f32), |(low, high), value| (low.min(value), high.max(value)))
        });
        // Both axes share one scale, so that plotted distances match those of the indices.
        let extent = (right - left).max(top - bottom).max(f32::MIN_POSITIVE);
        let to_pixels = |offset: f32| SCATTER_SIZE * (0.5 + 0.94 * (offset / extent));
        let create_series =
            |(index, sense)| ScatterSeries { sense, color: get_color(&index), markers: Vec::new() };
        let mut series: Vec<ScatterSeries> = senses.iter().enumerate().map(create_series).collect();
        for point in &clustering.points {
            series[point.sense_index].markers.push(Marker {
                x: to_pixels(point.position[0] - left.midpoint(right)),
                y: to_pixels(bottom.midpoint(top) - point.position[1]),
                example_index: point.example_index,
                sentence: &examples[point.example_index].sentence,
            });
        }
        let radius = if clustering.example_count > 600 { 1.8 } else { 3.2 };
        let explained_percentages = clustering.explained_variance.map(|fraction| 100.0 * fraction);
        Self { title, explained_percentages, radius, series, is_standalone: false }
    }

    fn compute_size(&self) -> (usize, usize) {
        if !self.is_standalone {
            return (310, 330);
        }
        let max_label_length =
            self.series.iter().map(|series| series.sense.sense.chars().count()).max();
        (
            350 + CHARACTER_WIDTH * max_label_length.unwrap_or(0),
            330.max(40 + 16 * self.series.len()),
        )
    }
}

/// Groups of bars, with a bar per series in each.
#[derive(Template)]
#[template(path = "bars.svg")]
pub struct BarChart<'a> {
    pub title: &'a str,
    pub series: Vec<&'a str>,
    pub groups: Vec<(&'a str, Vec<Option<f64>>)>,
}

impl BarChart<'_> {
    /// The smallest of 1, 2, 4, 6 and 8 times a power of ten that no bar exceeds.
    fn compute_axis_maximum(&self) -> f64 {
        let values = self.groups.iter().flat_map(|group| group.1.iter().flatten());
        let max_value = values.copied().fold(0.01, f64::max);
        let unit = 10f64.powf(max_value.log10().floor());
        let candidates = [1.0, 2.0, 4.0, 6.0, 8.0].map(|factor| factor * unit);
        candidates.into_iter().find(|&candidate| candidate >= max_value).unwrap_or(10.0 * unit)
    }

    fn compute_tick(&self, fraction: &f64) -> f32 {
        (self.compute_axis_maximum() * fraction) as f32
    }

    fn compute_bar_height(&self, value: &f64) -> f64 {
        BAR_HEIGHT * value / self.compute_axis_maximum()
    }

    fn compute_group_width(&self) -> usize {
        let max_label_length =
            self.groups.iter().map(|group| group.0.chars().count()).max().unwrap_or(0);
        (CHARACTER_WIDTH * max_label_length)
            .max(10 * self.series.len() + 14)
            .max(280 / self.groups.len().max(1))
    }

    fn compute_bar_width(&self) -> usize {
        ((self.compute_group_width() - 14) / self.series.len().max(1)).min(28)
    }

    /// Offset of a series' bar from the center of its group.
    fn compute_bar_offset(&self, series: &usize) -> f64 {
        (*series as f64 - self.series.len() as f64 / 2.0) * self.compute_bar_width() as f64
    }

    fn compute_right_edge(&self) -> usize {
        44 + self.groups.len() * self.compute_group_width()
    }
}
