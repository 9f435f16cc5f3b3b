//! CoNLL-U, the format of Universal Dependencies: a word per line, a blank line after a sentence.

use polyseme_text::{Annotation, Lines};

use super::sentence::{SourceSentence, Token};
use crate::error::{Error, Result};

const MAX_WORD_COUNT: usize = 100_000;

/// Returns the next sentence, and whether `# newdoc` precedes it. With `separate_tokens`, its text
/// has a space between all tokens; otherwise `SpaceAfter=No` applies.
pub fn read_sentence(
    lines: &mut Lines,
    separate_tokens: bool,
) -> Result<Option<(SourceSentence, bool)>> {
    let locate_error = |lines: &Lines, message| {
        Error::InvalidAnnotation(message).at_line(lines.path(), lines.line_number())
    };
    let (mut builder, mut starts_document, mut first_line) = (TokenBuilder::default(), false, None);
    while lines.advance()? {
        let line = lines.line().trim();
        if let Some(comment) = line.strip_prefix('#').map(str::trim_start) {
            starts_document |= comment.starts_with("newdoc");
            // Parsers write only this comment for an empty line, which still counts as a sentence.
            if comment.split_once('=').is_some_and(|(key, _)| key.trim() == "text") {
                first_line.get_or_insert(lines.line_number());
            }
        } else if !line.is_empty() {
            first_line.get_or_insert(lines.line_number());
            builder.add_row(line).map_err(|message| locate_error(lines, message))?;
        } else if first_line.is_some() {
            break;
        }
    }
    let Some(line_number) = first_line else { return Ok(None) };
    let mut tokens = builder.finish().map_err(|message| locate_error(lines, message))?;
    tokens.iter_mut().for_each(|token| token.no_space_after &= !separate_tokens);
    let sentence = SourceSentence { line_number, ..SourceSentence::from_tokens(tokens) };
    Ok(Some((sentence, starts_document)))
}

#[derive(Default)]
struct TokenBuilder {
    /// Until [`finish`](Self::finish), heads are word indices rather than token indices.
    tokens: Vec<Token>,
    token_index_by_word: Vec<usize>,
    /// The first and last word id of the latest token; they differ for `du` = `de le`.
    token_word_ids: (usize, usize),
}

impl TokenBuilder {
    fn add_row(&mut self, line: &str) -> Result<(), String> {
        let cells: Vec<_> = line.split('\t').map(str::trim).collect();
        let [id, form, lemma, upos, xpos, _, head, relation, _, misc, ..] = cells[..] else {
            return Err(format!(
                "expected 10 tab-separated CoNLL-U columns, found {}",
                cells.len()
            ));
        };
        let parse_id = |cell: &str| {
            cell.parse::<usize>().map_err(|_| format!("`{cell:.40}` is not a word id"))
        };
        // An empty node stands for an elided word, which is not in the text.
        if let Some((word_id, _)) = id.split_once('.') {
            return parse_id(word_id).map(drop);
        }
        let (first_id, last_id) =
            id.split_once('-').map_or((id, None), |(first, last)| (first, Some(last)));
        let (id, expected_id) = (parse_id(first_id)?, self.token_index_by_word.len() + 1);
        if id != expected_id {
            return Err(format!(
                "expected word {expected_id}, or a blank line to end the sentence"
            ));
        }
        if id > MAX_WORD_COUNT {
            return Err(format!("the sentence has more than {MAX_WORD_COUNT} words; split it"));
        }
        if id > self.token_word_ids.1 {
            let no_space_after = misc.split('|').any(|attribute| attribute == "SpaceAfter=No");
            self.tokens.push(Token { form: form.into(), no_space_after, ..Token::default() });
            self.token_word_ids = (id, last_id.map_or(Ok(id), parse_id)?.max(id));
        }
        if last_id.is_some() {
            return Ok(());
        }
        let token_index = self.tokens.len() - 1;
        self.token_index_by_word.push(token_index);
        if id == self.token_word_ids.0 {
            let parse_cell = |cell: &str| (!["", "_"].contains(&cell)).then(|| cell.to_owned());
            let head = parse_cell(head).as_deref().map(parse_id).transpose()?;
            self.tokens[token_index].annotation = Annotation {
                tag: parse_cell(upos).or_else(|| parse_cell(xpos)),
                lemma: parse_cell(lemma),
                head: head.and_then(|head| head.checked_sub(1)),
                relation: parse_cell(relation),
            };
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Token>, String> {
        for head in self.tokens.iter_mut().filter_map(|token| token.annotation.head.as_mut()) {
            *head = *self.token_index_by_word.get(*head).ok_or_else(|| {
                format!("head {} is not a word of the sentence that ends here", *head + 1)
            })?;
        }
        Ok(self.tokens)
    }
}
