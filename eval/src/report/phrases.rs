//! Segmentations and candidates for the report. They are most of its size, so candidates are
//! interned across the page, and each sentence's JSON is parsed only when its panel is opened.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::html::render_data_script;
use crate::output::{Output, Span};

const NO_PROBABILITY: i32 = -1;

/// Assigns consecutive ids to distinct items, in order of first occurrence.
struct Interner<T> {
    ids: FxHashMap<T, i32>,
}

impl<T: Hash + Eq> Interner<T> {
    fn new() -> Self {
        Self { ids: FxHashMap::default() }
    }

    fn intern(&mut self, item: T) -> i32 {
        let next = self.ids.len() as i32;
        *self.ids.entry(item).or_insert(next)
    }

    fn into_items(self) -> Vec<T> {
        let mut items = Vec::from_iter(self.ids);
        items.sort_unstable_by_key(|(_, id)| *id);
        items.into_iter().map(|(item, _)| item).collect()
    }
}

#[derive(Serialize)]
struct SentenceData<'a> {
    /// Per span: start, end, candidate count, then the id and the in-context probability of each
    /// retained candidate. Equal spans of different systems share one entry.
    spans: Vec<Vec<i32>>,
    systems: Vec<SystemData<'a>>,
}

#[derive(Serialize)]
struct SystemData<'a> {
    source: &'a [String],
    segments: Vec<(usize, usize, &'a str)>,
    spans: Vec<i32>,
}

fn to_thousandths(probability: f32) -> i32 {
    (1000.0 * probability).round() as i32
}

/// The runs of one system on one test set that the report displays.
pub struct DisplayedRuns<'a> {
    pub run: &'a [Output],
    /// Spans do not depend on the weights, so they default to those of the first run.
    pub first_run: &'a [Output],
}

impl<'a> DisplayedRuns<'a> {
    fn build_page_data(
        &self,
        sentence: usize,
        spans: &mut Interner<Vec<i32>>,
        candidates: &mut Interner<(&'a str, i32)>,
    ) -> SystemData<'a> {
        let Output { source, segments, spans: run_spans, .. } = &self.run[sentence];
        let displayed_spans =
            if run_spans.is_empty() { &self.first_run[sentence].spans } else { run_spans };
        let intern_span = |span: &'a Span| {
            let count = span.candidates.len() + span.dropped_count;
            let mut entry = vec![span.start as i32, span.end as i32, count as i32];
            for candidate in
                span.select_top_candidates(span.find_selected_target(segments).as_slice())
            {
                entry.push(
                    candidates.intern((&candidate.target, to_thousandths(candidate.context_free))),
                );
                entry.push(candidate.in_context.map_or(NO_PROBABILITY, to_thousandths));
            }
            spans.intern(entry)
        };
        SystemData {
            source,
            segments: segments
                .iter()
                .map(|segment| (segment.start, segment.end, &*segment.target))
                .collect(),
            spans: displayed_spans.iter().map(intern_span).collect(),
        }
    }
}

/// Appends the JSON data elements to `page`. `sets` yields the systems of each test set.
pub fn write_data_scripts<'a>(
    page: &mut String,
    sets: impl Iterator<Item = Vec<DisplayedRuns<'a>>>,
) {
    let mut candidates = Interner::new();
    for (set, systems) in sets.enumerate() {
        let has_segments = |&sentence: &usize| {
            systems.iter().any(|system| !system.run[sentence].segments.is_empty())
        };
        for sentence in (0..systems[0].run.len()).filter(has_segments) {
            let mut spans = Interner::new();
            let systems = systems
                .iter()
                .map(|system| system.build_page_data(sentence, &mut spans, &mut candidates))
                .collect();
            let data = SentenceData { spans: spans.into_items(), systems };
            *page += &render_data_script(&format!("phrases-{set}-{sentence}"), &data);
        }
    }
    *page += &render_data_script("candidates", &candidates.into_items());
}
