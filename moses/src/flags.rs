//! Moses' flags and ini sections: which are supported, ignored or refused.

use crate::error::{Result, config_error, ensure_config};

/// Long names, each followed by its aliases.
const SUPPORTED: &[&str] = &[
    "config f",
    "input-file i",
    "threads th",
    "show-weights",
    "version",
    "force",
    "start-translation-id",
    "feature",
    "feature-add",
    "feature-overwrite",
    "mapping",
    "weight",
    "weight-add",
    "weight-overwrite",
    "weight-file wf",
    "search-algorithm",
    "stack s",
    "cube-pruning-pop-limit cbp",
    "distortion-limit dl",
    "max-phrase-length",
    "monotone-at-punctuation mp",
    "drop-unknown du",
    "mark-unknown mu",
    "unknown-word-prefix",
    "unknown-word-suffix",
    "output-unknowns",
    "factor-delimiter fd",
    "xml-input xi",
    "xml-brackets xb",
    "minimum-bayes-risk mbr",
    "mbr-size",
    "mbr-scale",
    "n-best-list",
    "labeled-n-best-list",
    "include-segmentation-in-n-best",
    "print-alignment-info-in-n-best",
    "report-segmentation t trace",
    "print-alignment-info",
    "alignment-output-file",
    "sort-word-alignment",
    "output-hypo-score",
    "print-id",
    "output-search-graph osg",
    // The old format's, and Pharaoh's.
    "ttable-file",
    "ttable-limit",
    "lmodel-file",
    "lmodel-type",
    "lmodel-oov-feature",
    "distortion-file",
    "distortion-type",
    "weight-t tm",
    "weight-l lm",
    "weight-d d",
    "weight-w w",
    "weight-u u",
    "monotone",
    "bypass-marked",
];

/// These control pruning or caching in Moses' own search, or have no effect with one factor.
const IGNORED: &[&str] = &[
    "verbose v",
    "description",
    "beam-threshold b",
    "early-discarding-threshold edt",
    "translation-option-threshold tot",
    "stack-diversity sd",
    "disable-discarding dd",
    "max-trans-opt-per-coverage",
    "max-partial-trans-opt",
    "cube-pruning-diversity cbd",
    "cube-pruning-lazy-scoring cbls",
    "cube-pruning-deterministic-search cbds",
    "n-best-factor",
    "clean-lm-cache",
    "no-cache",
    "minphr-memory",
    "minlexr-memory",
    "report-all-factors",
    "report-all-factors-in-n-best",
    "text-type",
];

const FACTORED_REASON: &str =
    "factored models are not supported; use a model of surface words alone";
const SYNTAX_REASON: &str =
    "hierarchical and syntax models are not supported; use a phrase-based model";

/// Names, the only value allowed, and the reason for refusing other values.
const REFUSED: &[(&str, Option<&str>, &str)] = &[
    (
        "inputtype",
        Some("0"),
        "lattice, confusion network and tree input are not supported; give plain text",
    ),
    ("input-factors", Some("0"), FACTORED_REASON),
    ("output-factors", Some("0"), FACTORED_REASON),
    ("generation-file", None, FACTORED_REASON),
    ("placeholder-factor", None, FACTORED_REASON),
    (
        "decoding-graph-backoff dpb",
        Some("0"),
        "tables cannot back off to each other; remove it to use their union",
    ),
    ("max-chart-span", None, SYNTAX_REASON),
    ("non-terminals", None, SYNTAX_REASON),
    (
        "early-distortion-cost edc",
        Some("0"),
        "the search already estimates future distortion; remove it and tune again",
    ),
    ("lminimum-bayes-risk lmbr", Some("0"), "lattice MBR is not supported; use -mbr"),
    ("consensus-decoding con", Some("0"), "consensus decoding is not supported; use -mbr"),
    (
        "report-segmentation-enriched tt",
        Some("0"),
        "use -t, or `polyseme explain` on an imported model",
    ),
    ("translation-details T", None, "use -t, or `polyseme explain` on an imported model"),
    ("output-search-graph-extended osgx", None, "use -output-search-graph"),
    ("lattice l", None, "use -output-search-graph or -n-best-list"),
    ("rescore r rescoredir rd", None, "use -n-best-list"),
    ("ttable-threshold", Some("0"), "use ttable-limit"),
    ("weight-marked", Some("1"), "give the markup's own `prob`"),
    ("time-out segment-time-out", None, "lower -s or -cube-pruning-pop-limit to save time"),
    ("help h", None, "see `polyseme --help`, and docs/moses.md for Moses' flags"),
    ("server", None, "drive the decoder through a pipe, which translates each line at once"),
];

/// Returns the long name of a flag or section.
pub fn resolve_name(name: &str) -> Result<&'static str> {
    let refused = REFUSED.iter().map(|(names, ..)| names);
    let mut entries = SUPPORTED.iter().chain(IGNORED).chain(refused);
    let names = entries.find(|names| names.split(' ').any(|alias| alias == name));
    names.and_then(|names| names.split(' ').next()).ok_or_else(|| {
        config_error!("`{name}` is not supported; remove it, or see docs/moses.md for what is")
    })
}

/// Fails if the parameter `long_name` may not have `value`. A bare flag has none.
pub fn check_value(long_name: &str, value: Option<&str>) -> Result<()> {
    let refusal = REFUSED.iter().find(|(names, ..)| names.split(' ').next() == Some(long_name));
    let is_false = value.is_some_and(|value| matches!(parse_boolean(value), Ok(false)));
    match refusal {
        Some(&(_, Some("0"), _)) if is_false => Ok(()),
        Some(&(_, allowed, reason)) if allowed.is_none() || allowed != value => {
            Err(config_error!("`{long_name}` cannot be used: {reason}"))
        }
        _ => Ok(()),
    }
}

pub fn parse_boolean(text: &str) -> Result<bool> {
    match text.to_ascii_lowercase().as_str() {
        "yes" | "y" | "true" | "1" => Ok(true),
        "no" | "n" | "false" | "0" => Ok(false),
        _ => Err(config_error!("`{text}` is neither true nor false")),
    }
}

/// Why the feature type `kind` cannot be used.
pub fn get_refusal_reason(kind: &str) -> &'static str {
    match kind {
        "ProbingPT"
        | "PhraseDictionaryCompact"
        | "PhraseDictionaryBinary"
        | "PhraseDictionaryOnDisk" => {
            "Moses' binary phrase tables are not supported; name the text table with \
             PhraseDictionaryMemory, and compile it with `polyseme import`"
        }
        "Generation" => FACTORED_REASON,
        "RuleTable" | "PhraseDictionarySCFG" => SYNTAX_REASON,
        "InputFeature" => "lattice input is not supported; remove the feature and give plain text",
        _ if kind.starts_with("VW") => "use PhraseSense instead, as docs/moses.md shows",
        _ => "this feature is not supported; remove it and its weights, and tune again",
    }
}

pub fn check_surface_factor(factors: &str) -> Result<()> {
    let is_surface = factors.split('-').all(|factor| factor == "0");
    ensure_config!(is_surface, "factors `{factors}`: {FACTORED_REASON}");
    Ok(())
}

/// Whether a value of `-search-algorithm` selects cube pruning.
pub fn is_cube_pruning(algorithm: u32) -> Result<bool> {
    ensure_config!(algorithm <= 1, "search-algorithm {algorithm}: {SYNTAX_REASON}");
    Ok(algorithm == 1)
}
