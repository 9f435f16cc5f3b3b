//! Escapes the characters that are syntax in Moses' formats.

use std::borrow::Cow;

/// Which characters of a word become entities such as `&#124;`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escaping {
    /// All that Moses' tokenizer escapes. For words from raw text.
    Full,
    /// Only what Moses would misread: bars, and brackets around a whole word. For text that was
    /// already tokenized; if that was escaped for Moses, nothing changes.
    Minimal,
}

impl Escaping {
    pub fn apply(self, word: &str) -> Cow<'_, str> {
        let full = self == Self::Full;
        let brackets = full || word.starts_with('[') && word.ends_with(']');
        let entity = |character| match character {
            '|' => Some("&#124;"),
            '[' if brackets => Some("&#91;"),
            ']' if brackets => Some("&#93;"),
            '&' if full => Some("&amp;"),
            '<' if full => Some("&lt;"),
            '>' if full => Some("&gt;"),
            '\'' if full => Some("&apos;"),
            '"' if full => Some("&quot;"),
            _ => None,
        };
        if word.chars().all(|character| entity(character).is_none()) {
            return word.into();
        }
        let mut escaped = String::new();
        for character in word.chars() {
            match entity(character) {
                Some(entity) => escaped.push_str(entity),
                None => escaped.push(character),
            }
        }
        escaped.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_text_is_not_escaped_twice() {
        let cases = [
            ("|||", "&#124;&#124;&#124;", "&#124;&#124;&#124;"),
            ("[x]", "&#91;x&#93;", "&#91;x&#93;"),
            ("l'été[1", "l&apos;été&#91;1", "l'été[1"),
            ("<a&\">", "&lt;a&amp;&quot;&gt;", "<a&\">"),
            ("NULL", "NULL", "NULL"),
        ];
        for (word, full, minimal) in cases {
            assert_eq!(Escaping::Full.apply(word), full);
            assert_eq!(Escaping::Minimal.apply(word), minimal);
            assert_eq!(Escaping::Minimal.apply(full), full);
        }
    }
}
