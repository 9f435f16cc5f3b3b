//! Word sense disambiguation, independent of phrase tables: context features, an ensemble of
//! classifiers per target, and training and evaluation on lexical samples.
//!
//! ```
//! use std::path::Path;
//!
//! use polyseme_text::lexical_sample::SenseExample;
//! use polyseme_wsd::{ClassifierKind, LexicalSampleClassifier};
//!
//! let create_example = |sense: &str, sentence: &str| SenseExample {
//!     word: "bank".into(),
//!     sense: sense.into(),
//!     index: 1,
//!     sentence: sentence.into(),
//!     path: Path::new("bank.tsv").into(),
//!     line: 1,
//! };
//! let examples = [create_example("shore", "river bank"), create_example("firm", "savings bank")];
//! let training_examples = examples.each_ref().repeat(10);
//! let classifier =
//!     LexicalSampleClassifier::train(&training_examples, ClassifierKind::Ensemble, None, &|_| ())?;
//!
//! let predictions = classifier.predict(&[&create_example("?", "river bank erosion")])?;
//! assert_eq!(predictions[0].as_ref().unwrap().sense, "shore");
//! # Ok::<(), polyseme_wsd::Error>(())
//! ```

mod ensemble;
mod features;
mod lexical_sample;

pub use ensemble::{
    EnsembleHyperparameters, EnsembleSet, EnsembleSetWriter, SenseDistribution, TrainingInstance,
};
pub use features::{
    ContextFeature, ContextFeatureExtractor, FeatureHash, WordFeatureVocabulary, expand_span,
    get_suffix,
};
pub use lexical_sample::{
    Accuracy, ClassifierKind, CrossValidation, Error, Evaluation, LexicalSample,
    LexicalSampleClassifier, SensePrediction, cross_validate, evaluate,
};
