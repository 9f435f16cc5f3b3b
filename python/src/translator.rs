//! Translating, explaining and updating.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use polyseme_decoder::{MAX_N_BEST, NBest};
use polyseme_engine::input::SourceSentence;
use polyseme_engine::training::Monitor;
use polyseme_engine::translator::{Explanation, Request, Response, TranslateOptions};
use polyseme_engine::{Document, Result};
use pyo3::prelude::*;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::arguments::check_range;
use crate::job::{Cancellation, Job, JobSettings};
use crate::selection::SystemArguments;

#[pyclass(frozen, module = "polyseme._native")]
pub struct Translator {
    inner: polyseme_engine::Translator,
    /// The warnings of opening, such as that of inherited weights.
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct OutputArguments {
    n_best: Option<i64>,
    spans: bool,
    confidence: bool,
}

#[pymethods]
impl Translator {
    #[new]
    fn new(
        py: Python,
        model: PathBuf,
        system: SystemArguments,
        glossary: Option<PathBuf>,
        job: JobSettings,
    ) -> PyResult<Self> {
        let selection = system.into_selection(&Cancellation::default())?;
        job.run(py, |_| {
            let mut warnings = Vec::new();
            let mut warn = |message: &str| warnings.push(message.into());
            let inner = selection.open(&model)?.create_translator(&mut warn)?;
            let inner = inner.with_glossary_file(glossary.as_deref(), warn)?;
            Ok(Self { inner, warnings })
        })
    }

    fn translate_document(
        &self,
        py: Python,
        text: &str,
        is_html: bool,
        job: JobSettings,
    ) -> PyResult<String> {
        job.run(py, |job| {
            let document = match is_html {
                true => Document::from_html(text, self.inner.preprocessor()),
                false => Document::from_text(text, self.inner.preprocessor())?,
            };
            let sentences = Vec::from_iter(document.sentences().cloned().map(Ok));
            let options = TranslateOptions::default();
            let texts =
                self.translate_sentences(job, sentences, options, |response| response.best.text)?;
            Ok(document.render(texts.iter().map(String::as_str)))
        })
    }

    /// Returns each line's translation and its JSON record.
    fn translate_batch(
        &self,
        py: Python,
        lines: Vec<String>,
        output: OutputArguments,
        job: JobSettings,
    ) -> PyResult<Vec<(String, String)>> {
        let n_best = check_range("n_best", output.n_best, 1..=MAX_N_BEST)?;
        let options = TranslateOptions {
            n_best: n_best.map(|count| NBest { count, distinct: true }),
            spans: output.spans,
            confidence: output.confidence,
            ..TranslateOptions::default()
        };
        job.run(py, |job| {
            let sentences = lines.iter().map(|line| self.parse_sentence(line)).collect();
            self.translate_sentences(job, sentences, options, |response| {
                let record = serde_json::to_string(&response).expect("a response serializes");
                (response.best.text, record)
            })
        })
    }

    fn explain(&self, py: Python, line: &str) -> PyResult<String> {
        JobSettings::single_threaded().run(py, |_| {
            let explanation = self.inner.explain(&Request::new(self.parse_sentence(line)?))?;
            Ok(describe_explanation(&explanation).to_string())
        })
    }

    fn update_batch(&self, py: Python, pairs: Vec<(String, String)>) -> PyResult<Vec<u64>> {
        let pairs = Vec::from_iter(pairs.iter().map(|(source, target)| (&**source, &**target)));
        JobSettings::single_threaded().run(py, |_| Ok(self.inner.update_batch(&pairs)?.collect()))
    }

    fn list_updates(&self, py: Python) -> PyResult<String> {
        JobSettings::single_threaded()
            .run(py, |_| Ok(json!(self.inner.list_updates()?).to_string()))
    }

    fn remove_updates(&self, py: Python, ids: Vec<u64>) -> PyResult<()> {
        JobSettings::single_threaded().run(py, |_| self.inner.remove_updates(&ids))
    }
}

impl Translator {
    fn parse_sentence(&self, line: &str) -> Result<SourceSentence> {
        self.inner.preprocessor().parse_sentence(line.trim_end_matches(['\r', '\n']))
    }

    /// Stops at the first error. `convert_response` runs on the worker threads.
    fn translate_sentences<T: Send>(
        &self,
        job: &Job,
        sentences: Vec<Result<SourceSentence>>,
        options: TranslateOptions,
        convert_response: impl Fn(Response) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (total_count, started_count) = (sentences.len(), AtomicUsize::new(0));
        job.run_stage("Translating", |progress| {
            let translate_sentence = |(index, source): (usize, Result<SourceSentence>)| {
                progress(started_count.fetch_add(1, Ordering::Relaxed) as f64 / total_count as f64);
                source
                    .and_then(|source| {
                        self.inner.translate_with(&Request { options, ..Request::new(source) })
                    })
                    .map(|mut response| {
                        // As in the command line's output, a line translates to one line.
                        response.remove_line_breaks();
                        convert_response(response)
                    })
                    .map_err(|error| error.at_line(Path::new("the input"), index + 1))
            };
            // Ctrl-C unwinds, and the fuse skips the remaining sentences.
            sentences
                .into_par_iter()
                .enumerate()
                .with_max_len(1)
                .panic_fuse()
                .map(translate_sentence)
                .collect()
        })
    }
}

fn describe_explanation(explanation: &Explanation) -> Value {
    let evidence = explanation.evidence.iter().map(|items| {
        Value::from_iter(items.iter().map(|item| json!([item.description, item.effect])))
    });
    let terms = explanation.terms.iter().map(|term| json!([term.name, term.value, term.weight]));
    json!({
        "text": explanation.response.best.text,
        "record": serde_json::to_string(&explanation.response).expect("a response serializes"),
        "evidence": Value::from_iter(evidence),
        "origins": explanation.proposal_origins,
        "terms": Value::from_iter(terms),
    })
}
