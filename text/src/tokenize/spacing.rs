//! Default spacing between tokens. Tokenizing marks departures from it and detokenizing applies
//! it, both through the functions here, which makes the two inverse.

use super::characters::{CharacterClass, is_quotation_mark};
use super::marks::Mark;
use super::rules::{Conventions, Rules};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    /// Spaced on both sides.
    Word,
    /// Spaced on both sides. It takes the mark when it touches a neighbor.
    Symbol,
    /// Touches the next token: `(`, `¿`, `l'`.
    Opening,
    /// Touches the previous token: `)`, `,`, `'s`.
    Closing,
    /// Chinese or Japanese.
    Wide,
    /// A word of a Southeast Asian script. It touches other such words.
    Complex,
}

/// A token with the properties that determine the spacing around it.
#[derive(Clone, Copy)]
pub struct SpacedToken<'a> {
    /// Unescaped and without marks. Empty for a standalone mark.
    pub text: &'a str,
    pub spacing: Spacing,
    /// A joiner on one side only makes a quotation mark closing (left) or opening (right).
    pub is_quote: bool,
    pub left: Option<Mark>,
    pub right: Option<Mark>,
}

impl<'a> SpacedToken<'a> {
    #[inline]
    pub fn new(text: &'a str, rules: &Rules) -> Self {
        let mut characters = text.chars();
        let (first, is_single) = (characters.next().unwrap_or(' '), characters.next().is_none());
        let is_quote = is_single && is_quotation_mark(first);
        let conventions = rules.conventions;
        let spacing = match rules.classify(first) {
            CharacterClass::WideLetter | CharacterClass::WidePunctuation => Spacing::Wide,
            CharacterClass::ComplexLetter => Spacing::Complex,
            CharacterClass::WordPart => match conventions {
                Conventions::French | Conventions::Eliding if text.ends_with('\'') => {
                    Spacing::Opening
                }
                _ => Spacing::Word,
            },
            _ if conventions == Conventions::German && is_quote && "“‘«‹".contains(first) => {
                Spacing::Closing
            }
            _ if conventions == Conventions::German && is_quote && "»›".contains(first) => {
                Spacing::Opening
            }
            CharacterClass::Opening if is_single => Spacing::Opening,
            CharacterClass::Closing if is_single || text.bytes().all(|byte| byte == b'.') => {
                Spacing::Closing
            }
            _ if is_single || !text.ends_with(char::is_alphanumeric) => Spacing::Symbol,
            _ => match (conventions, first) {
                (Conventions::English, '\'') => Spacing::Closing,
                (Conventions::French, '-') if text[1..].starts_with(char::is_alphabetic) => {
                    Spacing::Closing
                }
                _ => Spacing::Word,
            },
        };
        let is_quote = is_quote && spacing != Spacing::Wide;
        Self { text, spacing, is_quote, left: None, right: None }
    }

    /// Removes the marks that vary with the typist rather than with the meaning: extra spaces, and
    /// joiners on the side that punctuation touches in most languages.
    pub fn without_optional_marks(self) -> Self {
        let (mut left, mut right) =
            (self.left == Some(Mark::Joiner), self.right == Some(Mark::Joiner));
        if !(self.is_quote && left && right) {
            left &= self.spacing != Spacing::Closing;
            right &= self.spacing != Spacing::Opening;
        }
        Self { left: left.then_some(Mark::Joiner), right: right.then_some(Mark::Joiner), ..self }
    }
}

/// The state of a left-to-right pass over a line's tokens.
#[derive(Clone, Copy)]
struct SpacingState<'a> {
    conventions: Conventions,
    /// With its role resolved if it is a quotation mark.
    previous: Option<SpacedToken<'a>>,
    in_quotation: bool,
}

impl<'a> SpacingState<'a> {
    fn new(rules: &Rules) -> Self {
        Self { conventions: rules.conventions, previous: None, in_quotation: false }
    }

    /// Consumes `token`, and returns whether a space precedes it.
    #[inline]
    fn advance(&mut self, mut token: SpacedToken<'a>, next: Option<&SpacedToken>) -> bool {
        if token.is_quote {
            token.spacing = self.resolve_quote(&token, next);
        }
        let has_space = self.has_space_before(&token);
        self.previous = Some(token);
        has_space
    }

    /// Unmarked straight quotes open and close alternately, but none opens at the end of a clause.
    fn resolve_quote(&mut self, token: &SpacedToken, next: Option<&SpacedToken>) -> Spacing {
        let is_straight = token.text == "\"";
        let ends_clause =
            self.previous.is_some() && next.is_none_or(|next| next.spacing == Spacing::Closing);
        let opens = match (token.left == Some(Mark::Joiner), token.right == Some(Mark::Joiner)) {
            (true, false) => false,
            (false, true) => true,
            _ if is_straight => !(self.in_quotation || ends_clause),
            _ => return token.spacing,
        };
        if is_straight {
            self.in_quotation = opens;
        }
        if opens { Spacing::Opening } else { Spacing::Closing }
    }

    #[inline]
    fn has_space_before(&self, token: &SpacedToken) -> bool {
        use Spacing::{Closing, Complex, Opening, Wide};
        let Some(previous) = &self.previous else { return false };
        match (previous.right, token.left) {
            (Some(Mark::Joiner), _) | (_, Some(Mark::Joiner)) => return false,
            (Some(Mark::Space), _) | (_, Some(Mark::Space)) => return true,
            (None, None) => {}
        }
        match (previous.spacing, token.spacing, self.conventions) {
            (Opening, _, Conventions::French) => previous.text == "«",
            (Opening, ..) | (Wide, Wide, _) | (Complex, Complex, _) => false,
            (Wide, _, Conventions::Chinese | Conventions::Japanese)
            | (_, Wide, Conventions::Chinese | Conventions::Japanese) => false,
            (_, Closing, Conventions::French) => match token.text {
                "»" => true,
                ":" | ";" | "!" | "?" | "%" => !matches!(previous.text, "!" | "?"),
                _ => false,
            },
            (_, Closing, Conventions::German | Conventions::Spanish) => token.text == "%",
            (_, Closing, _) => false,
            _ => true,
        }
    }
}

/// Returns, for each token, whether a space precedes it. A standalone mark has none itself, and
/// applies to the next token.
pub fn compute_spaces(tokens: &[SpacedToken], rules: &Rules) -> Vec<bool> {
    let (mut state, mut standalone_mark) = (SpacingState::new(rules), None);
    let compute_space = |(index, token): (usize, &SpacedToken<'_>)| {
        if token.text.is_empty() {
            standalone_mark = token.left;
            return false;
        }
        // A stray mark in a translation must not put a space before punctuation.
        let left =
            token.left.or(standalone_mark.take().filter(|_| token.spacing != Spacing::Closing));
        let token = SpacedToken { left, ..tokens[index] };
        state.advance(token, tokens.get(index + 1))
    };
    tokens.iter().enumerate().map(compute_space).collect()
}

/// A token as the scanner found it.
#[derive(Clone, Copy)]
pub struct ScannedToken<'a> {
    pub token: SpacedToken<'a>,
    /// The byte offset in the line.
    pub offset: usize,
    pub follows_space: bool,
    /// Whether `token.text` is several words of ASCII letters with single spaces between them.
    pub is_word_run: bool,
    /// A standalone mark before the token.
    pub preceding_mark: Option<Mark>,
}

/// Adds the marks with which [`compute_spaces`] reproduces each token's `follows_space`.
pub fn add_marks(tokens: &mut [ScannedToken], rules: &Rules) {
    use Spacing::{Closing, Opening, Symbol};
    let mut state = SpacingState::new(rules);
    for index in 0..tokens.len() {
        if tokens[index].token.is_quote {
            state = mark_quote(&mut tokens[index..], state);
            continue;
        }
        let ScannedToken { token, follows_space, .. } = tokens[index];
        if let Some(previous) = &state.previous
            && state.has_space_before(&token) != follows_space
        {
            let mark = Some(Mark::from_spacing(follows_space));
            match (previous.spacing, token.spacing, follows_space) {
                (Opening, ..) => tokens[index - 1].token.right = mark,
                (_, Closing, _) | (_, Symbol, false) => tokens[index].token.left = mark,
                (Symbol, _, false) => tokens[index - 1].token.right = mark,
                (_, Opening, false) => tokens[index].token.left = mark,
                (Closing, _, false) => tokens[index - 1].token.right = mark,
                _ => tokens[index].preceding_mark = mark,
            }
        }
        state.previous = Some(token);
    }
}

/// Gives the quotation mark `tokens[0]` the fewest marks that reproduce the spacing on both of its
/// sides, and returns the state after it. The marks can change its role, so each choice is tried.
fn mark_quote<'a>(tokens: &mut [ScannedToken<'a>], state: SpacingState<'a>) -> SpacingState<'a> {
    let (quote, next) = (tokens[0], tokens.get(1).copied());
    let left = state.previous.map(|_| Mark::from_spacing(quote.follows_space));
    let right = next.map(|next| Mark::from_spacing(next.follows_space));
    let [joiner_left, joiner_right] =
        [left, right].map(|mark| mark.filter(|&mark| mark == Mark::Joiner));
    let candidates = [
        (None, None),
        (joiner_left, None),
        (None, joiner_right),
        (left, None),
        (None, right),
        (left, right),
    ];
    let mut next_state = state;
    for (left, right) in candidates {
        tokens[0].token = SpacedToken { left, right, ..quote.token };
        next_state = state;
        let has_space = next_state.advance(tokens[0].token, next.as_ref().map(|next| &next.token));
        // A following quotation mark or spaced closing mark corrects the gap itself.
        let matches_next = next.is_none_or(|next| {
            next.token.is_quote
                || next.token.spacing == Spacing::Closing && next.follows_space
                || next_state.has_space_before(&next.token) == next.follows_space
        });
        if matches_next && (state.previous.is_none() || has_space == quote.follows_space) {
            break;
        }
    }
    next_state
}
