//! Value parsers that several commands share.

use std::num::NonZeroUsize;

use anyhow::Result;
use bytesize::ByteSize;
use clap::builder::{PossibleValue, PossibleValuesParser, RangedU64ValueParser, TypedValueParser};

/// Starts the global thread pool, with one thread per core if `count` is `None`.
pub fn start_threads(count: Option<NonZeroUsize>) -> Result<()> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(count.map_or(0, NonZeroUsize::get));
    Ok(builder.build_global()?)
}

/// Parses a number from 1 to `limit`.
pub fn create_count_parser(limit: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=limit as u64)
}

/// Parses the value of `--memory`.
pub fn parse_memory_size(text: &str) -> Result<usize, &'static str> {
    let size = text.parse().ok().filter(|&size: &ByteSize| size >= ByteSize::mb(1));
    size.and_then(|size| size.as_u64().try_into().ok()).ok_or("give a size such as 500M or 8G")
}

/// Parses a library enum, given each value with its name and help text.
pub fn create_enum_parser<T: Copy + Send + Sync + 'static>(
    values: impl IntoIterator<Item = (T, PossibleValue)>,
) -> impl TypedValueParser<Value = T> {
    let values = Vec::from_iter(values);
    PossibleValuesParser::new(values.iter().map(|(_, name)| name.clone())).map(move |text| {
        values.iter().find(|(_, name)| name.matches(&text, false)).expect("clap has checked it").0
    })
}
