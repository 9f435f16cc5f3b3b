//! Phrase-based machine translation that picks translations by context.
//!
//! ```no_run
//! let model = polyseme::Model::open("model")?;
//! let translator = model.translator(model.default_sense())?;
//! println!("{}", translator.translate("Le livre est sur la table.")?);
//! # anyhow::Ok(())
//! ```
//!
//! [`Translator::translate_with`] takes a [`Request`] for n-best lists, markup or a deadline.
//! [`training`] builds a model and [`tuning`] tunes it. To add features, implement
//! [`decoder::SenseScorer`], [`decoder::OptionSource`] or [`decoder::Rescorer`], and put them in a
//! [`model::Plugin`].

pub use polyseme_decoder as decoder;
pub use polyseme_engine::translator::{Request, Response};
pub use polyseme_engine::{
    Dataset, Document, Error, Glossary, Model, NamedProcessError, ProcessError, ProcessScorer,
    Result, Translator, catalog, experiment, input, model, preprocessing, training, translator,
    tuning, updates,
};
pub use polyseme_moses as moses;
