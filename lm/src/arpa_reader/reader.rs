//! Reads ARPA as KenLM, SRILM and IRSTLM write it, parsing on all threads.

use std::collections::VecDeque;

use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use polyseme_storage::{Error, Result};
use polyseme_text::{Block, Lines, Vocab};
use rayon::prelude::*;

use super::fields::WordIds;
use super::line;
use crate::bucket::Weights;
use crate::converter::{Batch, ModelConverter, Ngrams};
use crate::markers;
use crate::order::MAX_ORDER;

/// A line that starts with a backslash, and its number.
type Heading = (usize, String);

pub fn read(mut lines: Lines, writer: ModelFileWriter) -> Result<ModelFile> {
    let counts = read_counts(&mut lines)?;
    let (vocab, unigrams, heading) = read_unigrams(&mut lines, &counts)?;
    let mut model = ModelConverter::new(unigrams, writer);
    let words = WordIds::new(vocab);
    let mut reader = HigherOrderReader { lines, counts, words, blocks: VecDeque::new(), heading };
    for order in 2..=reader.counts.len() {
        reader.expect_heading(&format!("\\{order}-grams:"))?;
        model.start_order();
        reader.read_order(order, &mut model)?;
        check_count(&reader.lines, reader.heading.0, order, &reader.counts, model.count())?;
    }
    reader.expect_heading("\\end\\")?;
    model.finish(&reader.words.vocab)
}

/// Reads up to and including the heading of the unigrams.
fn read_counts(lines: &mut Lines) -> Result<Vec<usize>> {
    while lines.line().trim() != "\\data\\" {
        let first_word = polyseme_text::split_words(lines.line()).next();
        if let (1, Some("iARPA" | "qARPA")) = (lines.line_number(), first_word) {
            return Err(lines.error("convert IRSTLM's own format with `compile-lm --text=yes`"));
        }
        if !lines.advance()? {
            let message = "not a language model: the `\\data\\` line of an ARPA file is missing";
            return Err(Error::file(lines.path(), message));
        }
    }
    let mut counts = Vec::new();
    loop {
        let order = counts.len() + 1;
        let text = read_nonblank_line(lines)?;
        match line::parse_count(text) {
            Some((actual, _)) if actual > MAX_ORDER => {
                return Err(lines.error(format!("order is {actual}, expected at most {MAX_ORDER}")));
            }
            Some((actual, count)) if actual == order => counts.push(count),
            None if text == "\\1-grams:" && order > 1 => return Ok(counts),
            _ => return Err(lines.error(format!("expected `ngram {order}=COUNT`"))),
        }
    }
}

fn read_nonblank_line(lines: &mut Lines) -> Result<&str> {
    while lines.advance()? {
        if !lines.line().trim_ascii().is_empty() {
            return Ok(lines.line().trim_ascii());
        }
    }
    Err(create_truncation_error(lines))
}

fn create_truncation_error(lines: &Lines) -> Error {
    lines.error("the file is truncated: `\\end\\` is missing")
}

fn check_count(
    lines: &Lines,
    line_number: usize,
    order: usize,
    counts: &[usize],
    actual: usize,
) -> Result<()> {
    let expected = counts[order - 1];
    if actual == expected {
        return Ok(());
    }
    let message =
        format!("the header declares {expected} {order}-grams, but the section has {actual}");
    Err(Error::line(lines.path(), line_number, message))
}

fn read_unigrams(lines: &mut Lines, counts: &[usize]) -> Result<(Vocab, Vec<Weights>, Heading)> {
    let mut vocab = Vocab::default();
    vocab.intern(markers::UNKNOWN);
    let mut unigrams = vec![Weights { prob: Weights::LOG_ZERO, ..Weights::default() }];
    let mut actual = 0;
    while !read_nonblank_line(lines)?.starts_with('\\') {
        let mut id = 0;
        let weights = line::parse_ngram(lines.line(), 1, counts.len() == 1, |word| {
            id = vocab.intern(markers::import_word(word.text)) as usize;
        });
        unigrams.resize(vocab.len(), Weights::default());
        unigrams[id] = weights.map_err(|message| lines.error(message))?;
        actual += 1;
    }
    check_count(lines, lines.line_number(), 1, counts, actual)?;
    markers::check_sentence_markers(&vocab).map_err(|message| lines.error(message))?;
    Ok((vocab, unigrams, (lines.line_number(), lines.line().trim_ascii().into())))
}

/// Reads the sections from the bigrams up.
struct HigherOrderReader {
    lines: Lines,
    counts: Vec<usize>,
    words: WordIds,
    /// Unparsed blocks. The lines up to `heading` are already consumed.
    blocks: VecDeque<Block>,
    heading: Heading,
}

impl HigherOrderReader {
    fn expect_heading(&self, expected: &str) -> Result<()> {
        let (line_number, actual) = &self.heading;
        if actual == expected {
            return Ok(());
        }
        let message = format!("expected `{expected}`, found `{actual:.40}`");
        Err(Error::line(self.lines.path(), *line_number, message))
    }

    /// Reads n-grams up to and including the next heading.
    fn read_order(&mut self, order: usize, model: &mut ModelConverter) -> Result<()> {
        let (words, start_after_line, is_highest_order) =
            (&self.words, self.heading.0, order == self.counts.len());
        let mut batches = Vec::new();
        loop {
            // Pipeline: parse the current blocks while adding the previous ones and reading the
            // next.
            let add_and_read = || {
                batches.drain(..).try_for_each(|batch| model.add(batch))?;
                let blocks = std::iter::from_fn(|| self.lines.next_block().transpose());
                blocks.take(8 * rayon::current_num_threads()).collect::<Result<Vec<_>>>()
            };
            let parse =
                |block| parse_block(block, start_after_line, order, is_highest_order, words);
            let (new_blocks, parsed) = rayon::join(add_and_read, || {
                self.blocks.par_iter().with_max_len(1).map(parse).collect::<Vec<_>>()
            });
            self.blocks.extend(new_blocks?);
            if self.blocks.is_empty() {
                return Err(create_truncation_error(&self.lines));
            }
            // Blocks after a heading were parsed with the wrong order, so they stay queued.
            for result in parsed {
                let (batch, heading) = result.map_err(|(line_number, message)| {
                    Error::line(self.lines.path(), line_number, message)
                })?;
                batches.push(batch);
                if let Some(heading) = heading {
                    self.heading = heading;
                    return batches.into_iter().try_for_each(|batch| model.add(batch));
                }
                self.blocks.pop_front();
            }
        }
    }
}

/// Parses the lines whose numbers are above `start_after_line`, up to a heading.
fn parse_block(
    block: &Block,
    start_after_line: usize,
    order: usize,
    is_highest_order: bool,
    words: &WordIds,
) -> Result<(Batch, Option<Heading>), (usize, String)> {
    let mut lines = block.lines().skip_while(|&(line_number, _)| line_number <= start_after_line);
    let (mut ngrams, mut heading) = (Ngrams::default(), None);
    let (mut line_numbers, mut fields) = (Vec::new(), Vec::new());
    while heading.is_none() {
        for (line_number, text) in
            lines.by_ref().filter(|line| !line.1.trim_ascii().is_empty()).take(64)
        {
            if text.trim_ascii_start().starts_with('\\') {
                heading = Some((line_number, text.trim_ascii().into()));
                break;
            }
            let weights =
                line::parse_ngram(text, order, is_highest_order, |word| fields.push(word));
            ngrams.weights.push(weights.map_err(|message| (line_number, message))?);
            line_numbers.push(line_number);
        }
        if line_numbers.is_empty() {
            break;
        }
        // A separate loop lets the cache misses of these lookups overlap.
        for (line_number, ngram) in line_numbers.drain(..).zip(fields.chunks_exact(order)) {
            for word in ngram.iter().rev() {
                let message = "is not among the 1-grams, or a word is missing";
                let describe_unknown_word =
                    || (line_number, format!("`{:.40}` {message}", word.text));
                ngrams.words.push(words.id(word).ok_or_else(describe_unknown_word)?);
            }
        }
        fields.clear();
    }
    Ok((Batch::new(order, ngrams), heading))
}
