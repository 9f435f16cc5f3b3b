//! The keyboard accelerator of a menu item or button: `_Open` in GTK, `Sa&ve` in Qt.

use std::borrow::Cow;

use polyseme_text::is_lexical_token;

const MARKERS: [char; 2] = ['_', '&'];

pub struct Accelerator {
    marker: char,
    key: char,
}

impl Accelerator {
    /// Returns `text` without its accelerator, which would make its word unknown. Only a
    /// capitalized text with one marker has one, and only in a capitalized word or before a word,
    /// which excludes `file_name`, `R&D` and `&amp;`.
    pub fn extract(text: &str) -> (Cow<'_, str>, Option<Self>) {
        let parse = || {
            let (before, after) = text.split_once(MARKERS)?;
            let marker = text[before.len()..].chars().next()?;
            let prefix = before.rsplit(' ').next()?;
            let (suffix, rest) = after
                .split_at(after.find(|next: char| !next.is_alphabetic()).unwrap_or(after.len()));
            let is_capitalized_word = prefix.starts_with(char::is_uppercase)
                && prefix.chars().chain(suffix.chars()).skip(1).all(char::is_lowercase);
            let stripped = [before, after].concat();
            let is_accelerator = (prefix.is_empty() || is_capitalized_word)
                && stripped.starts_with(char::is_uppercase)
                && !after.contains(MARKERS)
                && !rest.starts_with([';', '(']);
            let key = suffix.chars().next().filter(|_| is_accelerator)?;
            Some((stripped.into(), Some(Self { marker, key })))
        };
        parse().unwrap_or((text.into(), None))
    }

    /// Marks the same letter in `text`, or else its first. Text in a script without capitals gets
    /// the key in brackets, as its catalogs do, because its letters need an input method.
    pub fn insert_into(&self, text: &str) -> String {
        let words = text.split(' ').filter(|word| {
            let word = word.trim_end_matches(['.', ',', ':', '!', '?', '…']);
            is_lexical_token(word) && !word.contains(['%', '{', '<', '>', '&', '$', '\\'])
        });
        let mut letters = words.flat_map(|word| {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            word.char_indices().map(move |(offset, letter)| (start + offset, letter))
        });
        let Self { marker, key } = *self;
        let same_letter =
            letters.clone().find(|(_, letter)| letter.to_lowercase().eq(key.to_lowercase()));
        match same_letter
            .or_else(|| letters.find(|(_, letter)| letter.is_uppercase() || letter.is_lowercase()))
        {
            Some((offset, _)) => format!("{}{marker}{}", &text[..offset], &text[offset..]),
            None => {
                let label = text.trim_end_matches(['.', '…', ':', '：']);
                format!("{label}({marker}{}){}", key.to_uppercase(), &text[label.len()..])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_accelerator_moves_into_the_translation() {
        for (source, expected_text, translation, expected) in [
            ("_Open", "Open", "Ouvrir", "_Ouvrir"),
            ("Sa&ve %s", "Save %s", "%s enregistrer", "%s &enregistrer"),
            ("Save _as...", "Save as...", "Sauver sous...", "S_auver sous..."),
            ("_Open…", "Open…", "打开…", "打开(_O)…"),
        ] {
            let (text, accelerator) = Accelerator::extract(source);
            assert_eq!(text, expected_text);
            assert_eq!(accelerator.unwrap().insert_into(translation), expected);
        }
        for text in
            ["Bad file_name", "R&D", "Tom &amp; Ann", "Call _exit()", "A & B", "LC_ALL", "_a"]
        {
            assert!(Accelerator::extract(text).1.is_none(), "{text}");
        }
    }
}
