//! Measures whether a neural encoder separates word senses, following Marvin and Koehn (2018), and
//! whether a system's translations select the correct sense.
//!
//! [`run_probe`] is the whole pipeline, from input files to the report. To run single steps, take
//! states from a [`NeuralModel`] or, through [`States::read`], from any other toolkit.
//!
//! ```
//! use polyseme_probe::{EncoderStates, Matrix, States, run_study};
//! use polyseme_text::{Lines, lexical_sample};
//!
//! let labels = "river\t1\tthe bank gave way\nmoney\t1\tthe bank lent it\n".repeat(5);
//! let examples = lexical_sample::parse(Lines::new("bank", std::io::Cursor::new(labels))?)?;
//! let states = States::from_layers([Matrix::new([0.0, 1.0, 1.0, 0.0].repeat(5), 2)]);
//! let encoder = EncoderStates { name: "toy".into(), states, correct_mask: None };
//!
//! let words = run_study(&examples, &[encoder], 1, &|_| {})?;
//! let svm = words[0].encoders[0].layers[0].svm.unwrap();
//! assert_eq!((svm.cross_validation.value, words[0].majority_baseline), (1.0, Some(0.5)));
//! # Ok::<(), polyseme_probe::Error>(())
//! ```

pub mod accuracy;
pub mod analysis;
mod error;
mod matrix;
mod neural;
mod npy;
mod output;
mod pipeline;
mod report;
mod source_sentence;
mod states;
mod study;

pub use error::{Error, Result};
pub use matrix::Matrix;
pub use neural::{NeuralModel, PromptOptions};
pub use output::ProbeOutput;
pub use pipeline::{ProbeConfig, ProbeDataset, ProbeMonitor, SenseDataset, run_probe};
pub use report::{Results, write_report};
pub use source_sentence::SourceSentence;
pub use states::{Layer, States};
pub use study::{
    Clustering, EncoderResult, EncoderStates, LayerResult, MIN_EXAMPLE_COUNT, Point, SenseCount,
    WordResult, run_study,
};
