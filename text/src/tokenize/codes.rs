//! Recognizes codes: the parts of a line that a program reads, and a translation must not change.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::characters::{CharacterClass, classify_character, is_quotation_mark, is_word_part};

/// Bounds the lookahead at an unclosed brace, which keeps the scan linear.
const MAX_BRACE_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeClass {
    /// `%s`, `%(name)s`, `{0}`, `{{name}}`, `${name}`, `{ $name }`.
    Placeholder,
    /// `\n`, `\u2014`.
    Escape,
    /// `&nbsp;`, `%%`.
    Entity,
    /// `/usr/bin`, `C:\Users`, `https://example.org`.
    Path,
    /// `--output`, `-o`.
    Option,
    /// `<a href="x">`, `</a>`, `<br/>`.
    Tag,
}

impl CodeClass {
    /// The word that a model sees for a code of this class. No text is tokenized to it, because
    /// text in braces is a code itself.
    pub fn token(self) -> &'static str {
        match self {
            Self::Placeholder => "{placeholder}",
            Self::Escape => "{escape}",
            Self::Entity => "{entity}",
            Self::Path => "{path}",
            Self::Option => "{option}",
            Self::Tag => "{tag}",
        }
    }

    /// The inverse of [`token`](Self::token), for a token without marks.
    pub fn from_token(token: &str) -> Option<Self> {
        [Self::Placeholder, Self::Escape, Self::Entity, Self::Path, Self::Option, Self::Tag]
            .into_iter()
            .find(|class| class.token() == token)
    }
}

/// Defines a pattern that is anchored at the start of the text and compiled on first use.
macro_rules! pattern {
    ($name:ident, $pattern:literal) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(concat!("(?x)^(?:", $pattern, "\n)")).expect("the pattern is valid")
        });
    };
}

pattern!(
    PRINTF,
    r"% [[:alpha:]_][[:word:]]{3,} %                         # %NAME%
    | %L [1-9] (?-u:\b)                                      # Qt's %L1
    | % (?: \([[:word:].]+\) | <[[:word:]]+> | [0-9]+\$ )?   # argument
        [-+\#0'\x20]?[-+\#0]*                                # flags
        (?: [0-9]+ | \*(?:[0-9]+\$)? )?                      # width
        (?: \. (?: [0-9]+ | \*(?:[0-9]+\$)? ) )?             # precision
        (?: (?:hh|ll|I32|I64|[hlLqjzt]) [diouxXeEfFgGaAcspn] | \.f | [[:alpha:]@] )
    | % [1-9] (?-u:\b)                                       # Qt's %1"
);
pattern!(VARIABLE, r"\$ (?: \([[:word:].]+\) | [[:alpha:]_][[:word:]]*\$? )");
pattern!(QUOTED_BRACE, r#"\{ \x20* "[{}]+" \x20* \}"#);
pattern!(ENTITY, r"& (?: \#[0-9]+ | \#[xX][[:xdigit:]]+ | [[:alpha:]][[:word:].-]* ) ;");
pattern!(
    ESCAPE,
    r"\\ (?: u\{[[:xdigit:]]+\} | u[[:xdigit:]]{4} | U[[:xdigit:]]{8} | x[[:xdigit:]]{2}
        | [0-7]{1,3} | [nrt] | [[:alpha:]]+ | [[:punct:]] )"
);
pattern!(
    WINDOWS_DIRECTORY,
    r#"(?: [[:alpha:]]: | \.\.? | \\\\[[:word:].-]+ ) \\
       (?: [^\s\\"<>]+ (?: \x20 [A-Z(] [^\s\\:"<>]* ){0,2} \\ )*  # C:\Program Files\ "#
);
pattern!(
    RELATIVE_PATH,
    r"(?: [[:word:].-]+ / )+ [[:word:].-]* [[:word:]] \. [a-z][a-z0-9]{0,4} (?-u:\b)"
);
pattern!(
    OPTION,
    r"-- [[:alpha:]] (?: [[:word:]-]* [[:word:]] )? | - (?: [b-df-hj-np-tv-z]{2,4} | [[:alpha:]] )"
);
pattern!(
    TAG,
    r#"<!-- [^<]*? -->
    | < [/?!]? [[:word:]][[:word:]:.@+-]*
        (?: \s+ [^\s<>="']+ (?: \s*=\s* (?: "[^"<]*" | '[^'<]*' | [^\s<>"']+ ) )? )*
        \s* [/?]? >"#
);

const IS_TRIGGER_BYTE: [bool; 256] = {
    let (triggers, mut table, mut index) = (b"%{$&\\/-<", [false; 256], 0);
    while index < triggers.len() {
        table[triggers[index] as usize] = true;
        index += 1;
    }
    table
};

/// Returns the byte range and class of each code in `line`, from left to right.
pub fn find_codes(line: &str) -> impl Iterator<Item = (Range<usize>, CodeClass)> {
    let mut previous_end = 0;
    std::iter::from_fn(move || {
        let mut offset = previous_end;
        loop {
            let bytes = &line.as_bytes()[offset..];
            offset += bytes.iter().position(|&byte| IS_TRIGGER_BYTE[usize::from(byte)])?;
            if let Some((range, class)) = match_code(line, previous_end, offset) {
                previous_end = range.end;
                return Some((range, class));
            }
            offset += 1;
        }
    })
}

/// Whether `text` contains a placeholder that takes its argument by position, such as `%s` or `{}`.
pub fn is_unnumbered_placeholder(text: &str) -> bool {
    text.match_indices(['%', '{']).any(|(offset, _)| {
        let rest = &text[offset..];
        let is_printf = measure_match(&PRINTF, rest).is_some_and(|length| {
            let code = &rest[..length];
            !code.contains(['$', '(', '<'])
                && !code.ends_with(|last: char| last == '%' || last.is_ascii_digit())
        });
        is_printf || rest.starts_with("{}") || rest.starts_with("{:")
    })
}

fn measure_match(pattern: &Regex, text: &str) -> Option<usize> {
    pattern.find(text).map(|found| found.end())
}

/// Returns the code that contains the trigger byte at `offset` and starts at or after `min_start`.
fn match_code(line: &str, min_start: usize, offset: usize) -> Option<(Range<usize>, CodeClass)> {
    let (before, text) = line.split_at(offset);
    let unclaimed = &before[min_start..];
    let (prefix_length, length, class) = match text.as_bytes()[0] {
        b'%' if text.starts_with("%%") => (0, 2, CodeClass::Entity),
        b'%' => (0, measure_printf(unclaimed, text)?, CodeClass::Placeholder),
        b'{' => {
            let prefix_length = usize::from(unclaimed.ends_with(['$', '%', '#']));
            (prefix_length, measure_braces(text)?, CodeClass::Placeholder)
        }
        b'$' if !unclaimed.ends_with(is_word_part) => {
            (0, measure_match(&VARIABLE, text)?, CodeClass::Placeholder)
        }
        b'&' => (0, measure_match(&ENTITY, text)?, CodeClass::Entity),
        b'<' => (0, measure_tag(before, text)?, CodeClass::Tag),
        b'-' if is_token_start(before) => (0, measure_option(before, text)?, CodeClass::Option),
        b'/' => return match_path(line, min_start, offset).map(|range| (range, CodeClass::Path)),
        b'\\' => match match_windows_path(line, min_start, offset) {
            Some(range) => return Some((range, CodeClass::Path)),
            None => (0, measure_match(&ESCAPE, text)?, CodeClass::Escape),
        },
        _ => return None,
    };
    Some((offset - prefix_length..offset + length, class))
}

fn is_token_start(before: &str) -> bool {
    before.chars().next_back().is_none_or(|last| {
        last.is_whitespace()
            || matches!(last, '\'' | '`' | '>' | '=' | '|')
            || is_quotation_mark(last)
            || !matches!(
                classify_character(last),
                CharacterClass::WordPart | CharacterClass::Closing | CharacterClass::Symbol
            )
    })
}

/// A percent sign in prose resembles a conversion: `5 % de`, `10%-os`, `50%of`.
fn measure_printf(before: &str, text: &str) -> Option<usize> {
    let length = measure_match(&PRINTF, text)?;
    let (code, rest) = text.split_at(length);
    let ends_word = !rest.starts_with(|next| is_word_part(next) || matches!(next, '\'' | '’'));
    let is_code = if code[1..].starts_with([' ', '-', '\'']) {
        let follows_number = before.trim_end().ends_with(char::is_numeric);
        let has_width = code.contains(|part: char| part.is_ascii_digit() || part == '*');
        ends_word && code.ends_with(['d', 'i', 'f', 's']) && !follows_number
            || has_width && code.starts_with("%-")
    } else if code.ends_with(|last: char| last.is_ascii_digit()) {
        // Turkish writes the sign first: `%2,5`.
        !rest.strip_prefix([',', '.']).is_some_and(|rest| rest.starts_with(char::is_numeric))
    } else {
        ends_word || !before.ends_with(char::is_numeric)
    };
    is_code.then_some(length)
}

fn measure_braces(text: &str) -> Option<usize> {
    if text[1..].trim_start_matches(' ').starts_with('"')
        && let Some(length) = measure_match(&QUOTED_BRACE, text)
    {
        return Some(length);
    }
    let mut depth = 0;
    for (offset, brace) in text.match_indices(['{', '}']) {
        depth = if brace == "{" { depth + 1 } else { depth - 1 };
        if depth == 0 {
            return Some(offset + 1);
        } else if depth > MAX_BRACE_DEPTH {
            break;
        }
    }
    None
}

fn measure_tag(before: &str, text: &str) -> Option<usize> {
    let (tag, rest) = text.split_at(measure_match(&TAG, text)?);
    // As in `if a<b and c>d`.
    let is_comparison = before.ends_with(is_word_part)
        && tag.contains(' ')
        && tag[1..tag.len() - 1].chars().all(|part| part == ' ' || part.is_alphanumeric())
        && !rest.find('<').is_some_and(|offset| rest[offset..].starts_with("</"));
    (!is_comparison).then_some(tag.len())
}

fn measure_option(before: &str, text: &str) -> Option<usize> {
    if !text[1..].starts_with(|next: char| next == '-' || next.is_ascii_alphabetic()) {
        return None;
    }
    let length = measure_match(&OPTION, text)?;
    let rest = &text[length..];
    // A dash also starts a line of dialog: `-I know`.
    let is_dialog = before.is_empty() && text[1..].starts_with(char::is_uppercase);
    if is_dialog || rest.starts_with(|next| is_word_part(next) || matches!(next, '\'' | '’' | '-'))
    {
        return None;
    }
    Some(length + if rest.starts_with('=') { measure_address(rest) } else { 0 })
}

/// Matches a URL or a Unix path whose first slash is at `offset`.
fn match_path(line: &str, min_start: usize, offset: usize) -> Option<Range<usize>> {
    let (before, after) = (&line[min_start..offset], &line[offset + 1..]);
    let find_start =
        |text: &str, is_part: fn(char) -> bool| min_start + text.trim_end_matches(is_part).len();
    if let Some(scheme) = before.strip_suffix(':') {
        let start = find_start(scheme, |part| part.is_ascii_alphanumeric());
        let is_drive = offset - start == 2 && line[start..].starts_with(char::is_uppercase);
        let is_url = offset - start > 2 && after.starts_with('/');
        return (is_drive || is_url).then(|| start..offset + measure_address(&line[offset..]));
    }
    let start = find_start(before, |part| part.is_ascii_alphanumeric() || "._~-".contains(part));
    let head = &line[start..offset];
    if !is_token_start(&line[..start]) {
        return None;
    }
    let is_path = match head {
        "" | "." | ".." | "~" => {
            after.starts_with(|next: char| next.is_ascii_alphabetic() || "._".contains(next))
        }
        _ => head.rsplit_once('.').is_some_and(|(_, domain)| {
            domain.len() > 1 && domain.bytes().all(|byte| byte.is_ascii_lowercase())
        }),
    };
    let length = match is_path {
        true => head.len() + measure_address(&line[offset..]),
        false => measure_match(&RELATIVE_PATH, &line[start..])?,
    };
    Some(start..start + length)
}

/// Matches a path whose first backslash is at `offset`.
fn match_windows_path(line: &str, min_start: usize, offset: usize) -> Option<Range<usize>> {
    let starts = offset.saturating_sub(2).max(min_start)..=offset;
    starts.filter(|&start| line.is_char_boundary(start) && is_token_start(&line[..start])).find_map(
        |start| {
            let end = start + measure_match(&WINDOWS_DIRECTORY, &line[start..])?;
            Some(start..end + measure_address(&line[end..]))
        },
    )
}

/// An address extends to the next space, without the punctuation of the enclosing sentence.
fn measure_address(text: &str) -> usize {
    let (mut depth, mut length) = (0_usize, 0);
    for (offset, character) in text.char_indices() {
        match character {
            '\0'..=' ' | '"' | '<' | '>' | '`' => break,
            ')' | ']' | '}' if depth == 0 => break,
            '.' | ',' | ';' | ':' | '!' | '?' | '\'' => continue,
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ if !character.is_ascii() && !is_word_part(character) => break,
            _ => {}
        }
        length = offset + character.len_utf8();
    }
    length
}
