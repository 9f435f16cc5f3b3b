//! The codes of a message that a catalog's consumer checks against its translation.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// A `%` that starts no directive matches alone, so that it counts as a difference.
static PRINTF_DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) % (?:
        (?<argument> [0-9]+\$ | \([^)]*\) )? [-+\#0'I\x20]*
        (?: [0-9]+ | \*(?:[0-9]+\$)? )? (?: \. (?: \*(?:[0-9]+\$)? | [0-9]* ) )?
        (?<conversion> <[[:word:]]+> | (?:hh|ll|[hlLqjzZt])? [[:alpha:]@%] ) )?";
    Regex::new(pattern).expect("the pattern is valid")
});

static INLINE_MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{xlf:[0-9]+\}|</?xlf:[0-9]+/?>").expect("the pattern is valid"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeSyntax {
    None,
    /// The directives of a PO entry with a flag such as `c-format`.
    Printf,
    /// The markers of XLIFF inline elements.
    InlineMarkers,
}

impl CodeSyntax {
    /// The byte range of each code in `text`.
    pub fn find_codes(self, text: &str) -> Vec<Range<usize>> {
        let pattern = match self {
            Self::None => return Vec::new(),
            Self::Printf => &PRINTF_DIRECTIVE,
            Self::InlineMarkers => &INLINE_MARKER,
        };
        pattern.find_iter(text).map(|code| code.range()).collect()
    }

    /// Whether `target` takes the same arguments as `source`, or has its markers, well nested.
    pub fn accepts_translation(self, source: &str, target: &str) -> bool {
        match self {
            Self::None => true,
            Self::Printf => list_arguments(source) == list_arguments(target),
            Self::InlineMarkers => {
                let [mut expected, mut actual] = [source, target].map(|text| {
                    Vec::from_iter(INLINE_MARKER.find_iter(text).map(|code| code.as_str()))
                });
                let is_nested = is_well_nested(&actual);
                expected.sort_unstable();
                actual.sort_unstable();
                is_nested && expected == actual
            }
        }
    }
}

/// The sorted `(argument, conversion, count of *)` of the directives in `text`.
fn list_arguments(text: &str) -> Vec<(String, &str, usize)> {
    let (mut arguments, mut position) = (Vec::new(), 0);
    for directive in PRINTF_DIRECTIVE.captures_iter(text).filter(|directive| &directive[0] != "%%")
    {
        let conversion = directive.name("conversion").map_or("", |group| group.as_str());
        let star_count = directive[0].matches('*').count();
        let argument = match directive.name("argument") {
            Some(argument) => argument.as_str().into(),
            // glibc's `%m` takes no argument.
            None if conversion == "m" => String::new(),
            None => {
                position += 1 + star_count;
                format!("{position}$")
            }
        };
        arguments.push((argument, conversion, star_count));
    }
    arguments.sort_unstable();
    arguments
}

fn is_well_nested(markers: &[&str]) -> bool {
    let mut open_names = Vec::new();
    markers.iter().filter(|marker| !marker.ends_with("/>")).all(|marker| {
        match marker.strip_prefix("</") {
            Some(name) => open_names.pop() == Some(name),
            None => {
                open_names.extend(marker.strip_prefix('<'));
                true
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_translation_must_keep_the_codes_of_its_source() {
        for (syntax, source, target, expected) in [
            (CodeSyntax::Printf, "%s has %d", "%2$d chez %1$-8s", true),
            (CodeSyntax::Printf, "%s has %d", "%d chez %s", false),
            (CodeSyntax::Printf, "%(a)s %(b)d", "%(b)d %(a)s", true),
            (CodeSyntax::Printf, "%<PRIuMAX> bytes", "% <PRIu64> octets", false),
            (CodeSyntax::Printf, "%d percent", "%d %", false),
            (CodeSyntax::Printf, "%d percent", "%d %%", true),
            (CodeSyntax::InlineMarkers, "<xlf:0>a</xlf:0>{xlf:1}", "{xlf:1}<xlf:0></xlf:0>", true),
            (CodeSyntax::InlineMarkers, "<xlf:0>a</xlf:0>", "</xlf:0>a<xlf:0>", false),
            (CodeSyntax::InlineMarkers, "a {xlf:0}", "a", false),
        ] {
            assert_eq!(syntax.accepts_translation(source, target), expected, "{target}");
        }
    }
}
