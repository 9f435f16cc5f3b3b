//! Maps Moses' search parameters to the engine's.

use polyseme_decoder::MAX_BEAM;
use polyseme_engine::model::SearchConfig;
use polyseme_engine::translator::MbrSettings;

use crate::error::Result;
use crate::flags::is_cube_pruning;
use crate::parameters::Parameters;

/// With these two ratios, the mean model score is no lower than Moses'.
const BEAM_PER_STACK_ENTRY: usize = 4;
pub const POPS_PER_BEAM_ENTRY: usize = 4;
const MIN_BEAM: usize = 10;

pub fn parse_search_config(parameters: &Parameters) -> Result<SearchConfig> {
    let is_pharaoh = parameters.is_pharaoh();
    let beam = if is_cube_pruning(parameters.get("search-algorithm")?.unwrap_or(0))? {
        let pop_limit: usize = parameters.get("cube-pruning-pop-limit")?.unwrap_or(1000);
        pop_limit.div_ceil(POPS_PER_BEAM_ENTRY)
    } else {
        match parameters.get::<usize>("stack")?.unwrap_or(if is_pharaoh { 100 } else { 200 }) {
            0 => MAX_BEAM,
            stack_size => stack_size.saturating_mul(BEAM_PER_STACK_ENTRY),
        }
    };
    let distortion_limit = match parameters.get::<i64>("distortion-limit")? {
        _ if parameters.is_enabled("monotone")? => 0,
        Some(0) if is_pharaoh => -1,
        limit => limit.and_then(|limit| limit.try_into().ok()).unwrap_or(-1).max(-1),
    };
    let mbr = MbrSettings {
        size: parameters.get("mbr-size")?.unwrap_or(200),
        scale: parameters.get("mbr-scale")?.unwrap_or(1.0),
    };
    Ok(SearchConfig {
        beam: beam.clamp(MIN_BEAM, MAX_BEAM),
        distortion_limit,
        max_phrase_length: Some(parameters.get("max-phrase-length")?.unwrap_or(20)),
        drop_unknown: parameters.is_enabled("drop-unknown")?,
        monotone_at_punctuation: parameters.is_enabled("monotone-at-punctuation")?,
        mbr: parameters.is_enabled("minimum-bayes-risk")?.then_some(mbr),
    })
}
