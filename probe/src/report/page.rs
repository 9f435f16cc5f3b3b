//! Renders `report.html`, and adds each of its plots to the output as an SVG file.

use askama::Template;
use polyseme_eval::html::{Page, render_data_script};
use polyseme_text::lexical_sample::SenseExample;

use super::plots::{BarChart, ScatterPlot, get_color};
use super::results::Results;
use super::tables::{self, Table};
use crate::accuracy::SystemScore;
use crate::{
    Clustering, EncoderResult, LayerResult, MIN_EXAMPLE_COUNT, ProbeOutput, Result, WordResult,
};

/// A chart of more senses than this is too wide to read; their table remains.
const MAX_CHARTED_SENSES: usize = 30;

/// A chart's file name, its title and the value that it shows.
type Measure = (&'static str, &'static str, fn(&LayerResult) -> Option<f64>);
const MEASURES: [Measure; 3] = [
    ("dunn", "Dunn index (higher is better)", |layer| layer.all.pca_indices.dunn),
    ("davies-bouldin", "Davies-Bouldin index (lower is better)", |layer| {
        layer.all.pca_indices.davies_bouldin
    }),
    ("svm", "SVM accuracy, 5-fold", |layer| Some(layer.svm?.cross_validation.value)),
];

#[derive(Template)]
#[template(path = "report.html")]
struct Body<'a> {
    overview: Option<Figures>,
    /// System scores: overall, and per word or domain.
    translation: Option<(Table, Table)>,
    groups: Vec<(&'a str, Figures)>,
    words: Vec<(&'a WordResult, Vec<EncoderSection<'a>>)>,
}

/// A table, with charts of some of its columns.
struct Figures {
    table: Table,
    charts: Vec<String>,
}

struct EncoderSection<'a> {
    name: &'a str,
    figures: Figures,
    plots: Vec<String>,
    correct_plots: Vec<String>,
}

pub fn render_page(results: &Results, output: &mut ProbeOutput) -> Result<String> {
    let Results { examples, words, system_scores: systems, .. } = *results;
    let mut renderer = PlotRenderer { examples, output };
    let mut body = Body { overview: None, translation: None, groups: vec![], words: vec![] };
    if results.has_encoders() {
        body.overview = Some(renderer.render_overview(words)?);
    }
    if let Some(first) = systems.first() {
        let groups = first.groups.keys();
        let breakdown =
            tables::create_breakdown_table("", systems, groups.clone(), |system, name| {
                &system.groups[name].total
            });
        body.translation = Some((tables::create_system_table(systems), breakdown));
        for group in groups {
            body.groups.push((group, renderer.render_senses(systems, group)?));
        }
    }
    for word in words {
        let sections = word.encoders.iter().map(|encoder| renderer.render_encoder(word, encoder));
        body.words.push((word, sections.collect::<Result<_>>()?));
    }
    let sentences = Vec::from_iter(examples.iter().map(|example| {
        let (text, word) = (&example.sentence, example.span());
        [&example.sense, &text[..word.start], &text[word.clone()], &text[word.end..]]
    }));
    let page = Page {
        title: "Word senses in encoders and translations",
        subtitle: "Accuracies are percentages, with 95% intervals in brackets.",
        style: include_str!("../../templates/report.css"),
        body: &(body.render()? + &render_data_script("examples", &sentences)),
        script: include_str!("../../templates/report.js"),
        can_fetch: false,
    };
    Ok(Page::render(&page))
}

struct PlotRenderer<'a> {
    examples: &'a [SenseExample],
    output: &'a mut ProbeOutput,
}

impl PlotRenderer<'_> {
    fn render_chart(&mut self, name: &[&str], chart: &BarChart) -> Result<String> {
        let svg = chart.render()?;
        self.output.add_plot(name, svg.clone());
        Ok(svg)
    }

    /// A chart per measure. Each group has a layer per series.
    fn render_measures(
        &mut self,
        name: &[&str],
        series: &[&str],
        groups: &[(&str, Vec<&LayerResult>)],
    ) -> Result<Vec<String>> {
        let render_measure = |(file_name, title, measure): Measure| {
            let collect_values =
                |layers: &[&LayerResult]| layers.iter().copied().map(measure).collect();
            let groups =
                groups.iter().map(|(label, layers)| (*label, collect_values(layers))).collect();
            self.render_chart(
                &[name, &[file_name]].concat(),
                &BarChart { title, series: series.into(), groups },
            )
        };
        MEASURES.into_iter().map(render_measure).collect()
    }

    fn render_overview(&mut self, words: &[WordResult]) -> Result<Figures> {
        let series = Vec::from_iter(words[0].encoders.iter().map(|encoder| encoder.name.as_str()));
        let groups = Vec::from_iter(words.iter().map(|word| {
            (word.word.as_str(), word.encoders.iter().map(EncoderResult::get_last_layer).collect())
        }));
        let charts = self.render_measures(&["last-layers"], &series, &groups)?;
        Ok(Figures { table: tables::create_last_layer_table(words), charts })
    }

    fn render_senses(&mut self, systems: &[SystemScore], group: &str) -> Result<Figures> {
        let senses = systems[0].groups[group].senses.keys();
        let mut charts = Vec::new();
        if senses.len() <= MAX_CHARTED_SENSES {
            let collect_accuracies = |sense: &String| {
                let all_counts = systems.iter().map(|system| &system.groups[group].senses[sense]);
                all_counts.map(|counts| Some(counts.accuracy?.value)).collect()
            };
            let chart = BarChart {
                title: "Translation accuracy per sense",
                series: systems.iter().map(|system| system.system.as_str()).collect(),
                groups: senses
                    .clone()
                    .map(|sense| (sense.as_str(), collect_accuracies(sense)))
                    .collect(),
            };
            charts.push(self.render_chart(&[group, "translation"], &chart)?);
        }
        let table = tables::create_breakdown_table("Sense", systems, senses, |system, name| {
            &system.groups[group].senses[name]
        });
        Ok(Figures { table, charts })
    }

    fn render_encoder<'a>(
        &mut self,
        word: &WordResult,
        encoder: &'a EncoderResult,
    ) -> Result<EncoderSection<'a>> {
        let name = encoder.name.as_str();
        let (mut charts, mut plots, mut correct_plots) = (vec![], vec![], vec![]);
        if encoder.layers.len() > 1 && word.warning.is_none() {
            let groups = encoder.layers.iter().map(|layer| (layer.layer.as_str(), vec![layer]));
            charts = self.render_measures(&[&word.word, name], &[name], &Vec::from_iter(groups))?;
        }
        for LayerResult { layer, all, correctly_translated, .. } in &encoder.layers {
            let title = format!("{}, layer {layer}", word.word);
            if let Some(correct) = correctly_translated {
                let title = format!("{title}, {} correct", correct.example_count);
                let file_name = [&word.word, name, layer, "correct"];
                correct_plots.push(self.render_scatter_plot(&file_name, title, word, correct)?);
            }
            plots.push(self.render_scatter_plot(&[&word.word, name, layer], title, word, all)?);
        }
        let figures = Figures { table: tables::create_layer_table(word, encoder), charts };
        Ok(EncoderSection { name, figures, plots, correct_plots })
    }

    fn render_scatter_plot(
        &mut self,
        file_name: &[&str],
        title: String,
        word: &WordResult,
        clustering: &Clustering,
    ) -> Result<String> {
        let mut scatter = ScatterPlot::new(title, clustering, &word.senses, self.examples);
        let inline = scatter.render()?;
        scatter.is_standalone = true;
        self.output.add_plot(file_name, scatter.render()?);
        Ok(inline)
    }
}
