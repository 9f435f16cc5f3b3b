//! `polyseme._native`, which `python/polyseme/` wraps with documented classes and functions.
//! Structured results cross the boundary as the JSON that the command line writes.

mod aligner;
mod arguments;
mod errors;
mod job;
mod metrics;
mod selection;
mod training;
mod translator;
mod tuning;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::aligner::Aligner;
    #[pymodule_export]
    use crate::metrics::score_corpus;
    #[pymodule_export]
    use crate::training::train_model;
    #[pymodule_export]
    use crate::translator::Translator;
    #[pymodule_export]
    use crate::tuning::tune_model;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
