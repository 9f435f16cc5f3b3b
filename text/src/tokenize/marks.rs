//! The notation of spacing marks in tokens.

use std::borrow::Cow;
use std::fmt;

pub const JOINER: char = '￭';
pub const SPACE_MARK: char = '▁';

/// How a token spells a space, and the marks' own characters where they occur in text. A joiner
/// occurs inside a token only in these escapes.
const ESCAPES: [(&str, &str); 3] = [("￭", "\\￭uFFED"), ("▁", "\\￭u2581"), (" ", "▁")];

/// Overrides the default spacing on one side of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Joiner,
    Space,
}

/// A token split into its marks and its text. With empty `text` it is a mark between two words
/// (`left`), which keeps those words free of marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MarkedToken<'a> {
    pub left: Option<Mark>,
    pub text: &'a str,
    pub right: Option<Mark>,
}

impl Mark {
    pub(super) fn from_spacing(has_space: bool) -> Self {
        if has_space { Self::Space } else { Self::Joiner }
    }

    pub(super) fn to_char(self) -> char {
        match self {
            Self::Joiner => JOINER,
            Self::Space => SPACE_MARK,
        }
    }
}

impl<'a> MarkedToken<'a> {
    pub fn parse(token: &'a str) -> Self {
        let split_mark = |text: &'a str, strip: fn(&'a str, char) -> Option<&'a str>| {
            let try_mark = |mark: Mark| Some((Some(mark), strip(text, mark.to_char())?));
            try_mark(Mark::Joiner).or_else(|| try_mark(Mark::Space)).unwrap_or((None, text))
        };
        let (left, text) = split_mark(token, str::strip_prefix);
        let (right, text) = split_mark(text, str::strip_suffix);
        Self { left, text, right }
    }
}

impl fmt::Display for MarkedToken<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        use fmt::Write;
        self.left.iter().try_for_each(|mark| formatter.write_char(mark.to_char()))?;
        formatter.write_str(self.text)?;
        self.right.iter().try_for_each(|mark| formatter.write_char(mark.to_char()))
    }
}

pub fn escape_text(text: &str) -> Cow<'_, str> {
    // Both marks have a lead byte of at least 0xe2.
    if text.bytes().all(|byte| byte != b' ' && byte < 0xe2) {
        return text.into();
    }
    replace_all(text, ESCAPES.into_iter())
}

pub fn unescape_text(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    replace_all(text, ESCAPES.into_iter().rev().map(|(plain, escaped)| (escaped, plain)))
}

fn replace_all(
    text: &str,
    pairs: impl Iterator<Item = (&'static str, &'static str)>,
) -> Cow<'_, str> {
    pairs.fold(text.into(), |text, (from, to)| match text.contains(from) {
        true => text.replace(from, to).into(),
        false => text,
    })
}
