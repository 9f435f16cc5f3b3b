//! Tests of the crate against naive reference implementations.

mod arpa;
mod estimate;
mod kenlm;
mod kenlm_writer;
mod support;
