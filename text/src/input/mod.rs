//! Reading text from files and pipes.

mod binary;
pub(crate) mod compression;
pub(crate) mod lines;
pub(crate) mod text;
