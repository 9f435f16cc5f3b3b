//! Finds the token boundaries of a normalized line, in one pass.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::characters::{CharacterClass, is_combining, links_digits, measure_run};
use super::rules::{Conventions, Rules};
use super::spacing::{ScannedToken, SpacedToken, Spacing, add_marks};
use super::{abbreviations, clitics, segmentation};

/// Returns the tokens of `line` with their marks. Each of `codes` is one token. An empty range is
/// a forced token boundary, where a tag was removed.
pub fn scan_line<'a>(
    line: &'a str,
    codes: impl Iterator<Item = Range<usize>>,
    rules: &Rules,
) -> Vec<ScannedToken<'a>> {
    let tokens = Vec::with_capacity(32);
    let mut scanner = Scanner { rules, line, offset: 0, follows_space: true, tokens };
    for code in codes {
        scanner.scan_until(code.start);
        if code.is_empty() {
            scanner.separate_words();
        } else {
            let token = &mut scanner.push_token(code.len()).token;
            if token.spacing == Spacing::Word {
                token.spacing = Spacing::Symbol;
            }
        }
    }
    scanner.scan_until(line.len());
    add_marks(&mut scanner.tokens, rules);
    scanner.tokens
}

struct Scanner<'a, 'r> {
    rules: &'r Rules,
    line: &'a str,
    /// The byte offset of the first character that is not in `tokens`.
    offset: usize,
    /// Whether a space or the start of the line precedes `offset`.
    follows_space: bool,
    tokens: Vec<ScannedToken<'a>>,
}

impl<'a> Scanner<'a, '_> {
    /// Makes a token of the next `length` bytes.
    #[inline]
    fn push_token(&mut self, length: usize) -> &mut ScannedToken<'a> {
        let offset = self.offset;
        self.offset += length;
        self.tokens.push_mut(ScannedToken {
            token: SpacedToken::new(&self.line[offset..self.offset], self.rules),
            offset,
            follows_space: std::mem::take(&mut self.follows_space),
            is_word_run: false,
            preceding_mark: None,
        })
    }

    /// The spacing of the token that ends at `offset`, if one does.
    fn get_touching_spacing(&self) -> Option<Spacing> {
        self.tokens.last().filter(|_| !self.follows_space).map(|last| last.token.spacing)
    }

    /// A tag between two words separates them as a space does: `one<br/>two`.
    fn separate_words(&mut self) {
        self.follows_space |= self.line[self.offset..]
            .starts_with(|next| self.rules.is_word_part(next))
            && matches!(self.get_touching_spacing(), Some(Spacing::Word | Spacing::Closing));
    }

    fn scan_until(&mut self, end: usize) {
        if !self.follows_space
            && let Some(length) = self.measure_enclitic(&self.line[self.offset..end])
        {
            self.push_token(length);
        }
        loop {
            let text = &self.line[self.offset..end];
            match text.chars().next() {
                None => return,
                Some(' ') => (self.offset, self.follows_space) = (self.offset + 1, true),
                Some(first) => self.scan_tokens(first, text),
            }
        }
    }

    /// The length of an English clitic after a code or a tag, as in `{name}'s`.
    fn measure_enclitic(&self, text: &str) -> Option<usize> {
        let rest = text.strip_prefix('\'')?;
        let word = &rest[..self.measure_word(rest, 0)];
        (self.rules.conventions == Conventions::English && clitics::is_english_clitic(word))
            .then_some(1 + word.len())
    }

    /// Consumes at least one token from `text`, which starts with `first`.
    fn scan_tokens(&mut self, first: char, text: &'a str) {
        let (rules, width) = (self.rules, first.len_utf8());
        let class = rules.classify(first);
        if class == CharacterClass::WordPart || self.is_word_prefix(first, &text[width..]) {
            return self.scan_word(width, text);
        }
        let length = match (first, class) {
            (_, CharacterClass::WideLetter | CharacterClass::ComplexLetter) => {
                let run = &text[..measure_run(text, |next| rules.classify(next) == class)];
                return segmentation::segment_run(run, class, rules, |length| {
                    self.push_token(length);
                });
            }
            ('.', _) => measure_run(text, |next| next == '.'),
            ('!', _) if text.starts_with("!=") => 2,
            ('\'' | '"', _) => 1,
            (_, CharacterClass::Symbol) => {
                let continues_symbol = |next| {
                    !matches!(next, ' ' | '\'' | '"' | '<')
                        && (rules.classify(next) == CharacterClass::Symbol || is_combining(next))
                };
                width + measure_run(&text[width..], continues_symbol)
            }
            _ => width,
        };
        self.push_token(length);
    }

    /// Whether `first` starts a word such as `-5`, `.NET`, `#tag` or `@name`.
    fn is_word_prefix(&self, first: char, rest: &str) -> bool {
        let continues = match first {
            '-' | '+' | '−' => rest.starts_with(char::is_numeric),
            '.' | '#' | '@' | '/' => true,
            _ => false,
        };
        continues
            && rest.starts_with(|next| self.rules.is_word_part(next))
            && matches!(self.get_touching_spacing(), None | Some(Spacing::Opening))
    }

    fn scan_word(&mut self, first_width: usize, text: &'a str) {
        if let Some(length) = measure_word_run(text) {
            self.push_token(length).is_word_run = true;
            return;
        }
        let (word, rest) = text.split_at(self.measure_word(text, first_width));
        let extension = if let Some(length) = self.measure_digit_groups(word, rest) {
            length
        } else if let Some(after_apostrophe) = rest.strip_prefix('\'') {
            self.measure_apostrophe(word, after_apostrophe)
        } else {
            let after_period = self.line[self.offset + word.len()..].strip_prefix('.');
            usize::from(after_period.is_some_and(|after| {
                !rest.is_empty()
                    && !after.starts_with('.')
                    && abbreviations::is_abbreviation(word, after, self.rules.conventions)
            }))
        };
        self.push_word(&text[..word.len() + extension]);
    }

    /// Returns how many bytes after `word` belong to it: the apostrophe of an elided word (`l'`),
    /// or the rest of a word that has a stray space after its apostrophe (`Ann' s`).
    fn measure_apostrophe(&self, word: &str, after_apostrophe: &str) -> usize {
        let last_part = word.rsplit('\'').next().unwrap_or(word);
        let next_word = after_apostrophe.strip_prefix(' ').unwrap_or_default();
        let next_word = &next_word[..self.measure_word(next_word, 0)];
        if !next_word.is_empty()
            && clitics::is_one_word(last_part, next_word, self.rules.conventions)
        {
            2 + next_word.len()
        } else {
            usize::from(clitics::is_elided(last_part, self.rules.conventions))
        }
    }

    /// Makes tokens of a word and its clitics.
    fn push_word(&mut self, mut word: &str) {
        while let Some(end) = clitics::find_proclitic_end(word, self.rules.conventions) {
            self.push_token(end);
            word = &word[end..];
        }
        if let Some(start) = clitics::find_enclitic_start(word, self.rules.conventions)
            && start > 0
        {
            self.push_token(start);
            word = &word[start..];
        }
        self.push_token(word.len());
    }

    /// Returns the length of the word at the start of `text`, given that it is at least `length`.
    fn measure_word(&self, text: &str, mut length: usize) -> usize {
        loop {
            length += measure_run(&text[length..], |next| self.rules.is_word_part(next));
            let mut rest = text[length..].chars();
            let (Some(link), Some(next)) = (rest.next(), rest.next()) else { return length };
            let continues = length > 0
                && self.rules.is_word_part(next)
                && (self.rules.links_letters(link)
                    || next.is_numeric()
                        && links_digits(link)
                        && text[..length].ends_with(char::is_numeric));
            if !continues {
                return length;
            }
            length += link.len_utf8();
        }
    }

    /// Returns the length of the groups that continue `word` in a number such as `12 500 000,50`.
    fn measure_digit_groups(&self, word: &str, rest: &str) -> Option<usize> {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        if word.len() > 3 || !is_digits(word) {
            return None;
        }
        let mut length = 0;
        while let Some(next) = rest[length..].strip_prefix(' ') {
            let group = &next[..self.measure_word(next, 0)];
            let (integer, fraction) = group.split_once([',', '.']).unwrap_or((group, ""));
            if integer.len() != 3 || !is_digits(integer) || !is_digits(fraction) {
                break;
            }
            length += 1 + group.len();
        }
        (length > 0).then_some(length)
    }
}

/// The fast path: most text is words of ASCII letters with one space after each, which need no
/// change. Returns the length of such words at the start of `text`, without the last space.
fn measure_word_run(text: &str) -> Option<usize> {
    let (mut length, mut follows_letter) = (None, false);
    for (offset, byte) in text.bytes().enumerate() {
        let (is_letter, ends_word) = (byte.is_ascii_alphabetic(), (byte == b' ') & follows_letter);
        if !(is_letter | ends_word) {
            break;
        }
        length = select_unpredictable(ends_word, Some(offset), length);
        follows_letter = is_letter;
    }
    length
}
