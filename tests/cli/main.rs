//! End-to-end tests of the `polyseme` program, as one binary so that they link once.

mod align;
mod browser;
mod catalogs;
mod context;
mod corpora;
mod cross_table;
mod ensemble;
mod eval;
mod experiment;
mod explain;
mod fixtures;
mod glossary;
mod help;
mod joint;
mod lexical;
mod library;
mod lm;
mod moses;
mod overwrite;
#[cfg(feature = "probe")]
mod probe;
#[cfg(feature = "probe")]
mod probe_hub;
mod raw_text;
mod report;
mod round_trips;
mod scorers;
mod sense;
mod stored;
mod subwords;
mod support;
mod tokenize;
mod train;
mod training_data;
mod translate;
mod tune;
mod updates;
