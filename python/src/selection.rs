//! The arguments that select a system, including scorers that are Python callables.

use std::sync::Arc;

use polyseme_decoder::{MAX_BEAM, ScorerError};
use polyseme_engine::CallbackScorer;
use polyseme_engine::model::{Plugin, Sense, SystemSelection};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::{check_range, select_choice};
use crate::job::Cancellation;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SystemArguments {
    sense: Option<String>,
    system: Option<String>,
    /// Each scorer's handshake, and its function from a JSON request to a JSON response.
    scorers: Vec<(String, Py<PyAny>)>,
    beam: Option<i64>,
    distortion_limit: Option<i32>,
}

impl SystemArguments {
    /// The scorers check `cancellation` before each call.
    pub fn into_selection(self, cancellation: &Cancellation) -> PyResult<SystemSelection> {
        let senses = Sense::STORED.map(|sense| (sense.name(), sense));
        let plugins = (self.scorers.into_iter())
            .map(|(handshake, function)| create_plugin(&handshake, function, cancellation.clone()));
        Ok(SystemSelection {
            sense: self.sense.map(|name| select_choice("sense", &name, &senses)).transpose()?,
            name: self.system,
            plugins: plugins.collect::<PyResult<_>>()?,
            beam: check_range("beam", self.beam, 1..=MAX_BEAM)?,
            distortion_limit: self.distortion_limit,
        })
    }
}

fn create_plugin(
    handshake: &str,
    function: Py<PyAny>,
    cancellation: Cancellation,
) -> PyResult<Plugin> {
    let exchange_line = move |request: &[u8]| -> Result<String, ScorerError> {
        cancellation.check();
        Ok(Python::attach(|py| function.bind(py).call1((request,))?.extract::<String>())?)
    };
    let scorer = CallbackScorer::new(handshake, exchange_line)
        .map_err(|error| PyValueError::new_err(format!("invalid scorer: {error}")))?;
    let scorer = Arc::new(scorer);
    Ok(Plugin::from_scorer(scorer.name(), scorer.clone()))
}
