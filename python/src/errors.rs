//! Converts the engine's errors to Python's built-in exceptions.

use polyseme_decoder::Error as DecoderError;
use polyseme_engine::Error;
use polyseme_storage::Error as StorageError;
use polyseme_text::CorpusError;
use pyo3::exceptions::{
    PyBlockingIOError, PyFileExistsError, PyFileNotFoundError, PyMemoryError, PyOSError,
    PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;

pub fn convert_error(py: Python, error: &Error) -> PyErr {
    let message = error.to_string();
    match error.root_cause() {
        Error::Storage(cause)
        | Error::Corpus(CorpusError::Storage(cause))
        | Error::Decoder(DecoderError::File(cause)) => convert_storage_error(cause, message),
        // A Python scorer's exception keeps its type and traceback.
        Error::Decoder(DecoderError::Scorer(cause)) => match cause.downcast_ref::<PyErr>() {
            Some(exception) => exception.clone_ref(py),
            None => PyValueError::new_err(message),
        },
        Error::Decoder(DecoderError::SearchMemoryExceeded) => PyMemoryError::new_err(message),
        Error::NotAModel(_) => PyFileNotFoundError::new_err(message),
        Error::NotReplaceable(_) => PyFileExistsError::new_err(message),
        Error::ModelChanged(_) | Error::WeightsChanged { .. } => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

fn convert_storage_error(error: &StorageError, message: String) -> PyErr {
    match error {
        // `OSError` selects its subclass from the error number.
        StorageError::Io { path, cause } => match cause.raw_os_error() {
            Some(number) => {
                PyOSError::new_err((number, cause.to_string(), path.as_os_str().to_owned()))
            }
            None => PyOSError::new_err(message),
        },
        StorageError::OutputExists { .. } | StorageError::ForeignDirectory { .. } => {
            PyFileExistsError::new_err(message)
        }
        StorageError::DirectoryLocked { .. } => PyBlockingIOError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
