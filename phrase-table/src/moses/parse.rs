//! Parses the lines of Moses' tables into rows.

use std::sync::LazyLock;

use hashbrown::HashMap;
use memchr::memmem::Finder;
use polyseme_text::{Link, parse_links, split_words};

use super::row::{self, PHRASE_TABLE};
use crate::candidates::{MAX_PHRASE_LEN, count_link_bytes, log_score, set_link_bits};

/// The maximum number of scores per line.
const MAX_SCORES: usize = 1000;

/// The fields that are read: source, target, scores, alignment and counts.
type Fields<'a> = [&'a str; 5];

/// Splits a line at `|||`. Missing fields are empty.
fn split_fields(mut line: &str) -> Fields<'_> {
    static SEPARATOR: LazyLock<Finder> = LazyLock::new(|| Finder::new("|||"));
    std::array::from_fn(|_| {
        let field = &line[..SEPARATOR.find(line.as_bytes()).unwrap_or(line.len())];
        line = line.get(field.len() + 3..).unwrap_or_default();
        field
    })
}

pub fn is_blank(text: &str) -> bool {
    split_words(text).next().is_none()
}

/// Whether a word looks like `[X]` or `[NP]`, which end both sides of a grammar's rule.
fn is_nonterminal(word: &str) -> bool {
    matches!(word.as_bytes(), [b'[', b'A'..=b'Z', .., b']'])
}

pub fn has_source(line: &str) -> bool {
    !is_blank(split_fields(line)[0])
}

/// The fields common to all lines of a table.
#[derive(Clone, Copy)]
pub struct TableSchema {
    pub table: u32,
    /// False for a reordering table that is conditioned on the source alone.
    pub has_target: bool,
    pub score_count: usize,
}

impl TableSchema {
    pub fn new(table: u32, has_target: bool, score_count: usize) -> Result<Self, String> {
        if !(1..=MAX_SCORES).contains(&score_count) {
            return Err(format!("a table must have from 1 to {MAX_SCORES} scores"));
        }
        Ok(Self { table, has_target, score_count })
    }

    pub fn from_first_line(
        table: u32,
        line: &str,
        declared: Option<usize>,
    ) -> Result<Self, String> {
        let fields = split_fields(line);
        let ends_in_nonterminal =
            |phrase| split_words(phrase).next_back().is_some_and(is_nonterminal);
        // A rule has words before its label, unlike the phrase `[Applause]`.
        if split_words(fields[0]).count() > 1
            && ends_in_nonterminal(fields[0])
            && ends_in_nonterminal(fields[1])
        {
            return Err("this is a rule table of a hierarchical or syntax model; only \
                        phrase-based tables can be read"
                .into());
        }
        let has_target = table == PHRASE_TABLE || !is_blank(fields[2]);
        let schema = Self { table, has_target, score_count: 0 };
        match (split_words(schema.scores(&fields)).count(), declared) {
            (0, _) => Err(schema.describe_missing_scores()),
            (count, Some(declared)) if count != declared => {
                Err(format!("the line has {count} scores, but the configuration says {declared}"))
            }
            (count, _) => Self::new(table, has_target, count),
        }
    }

    fn scores<'a>(&self, fields: &Fields<'a>) -> &'a str {
        fields[1 + usize::from(self.has_target)]
    }

    fn describe_missing_scores(&self) -> String {
        let target = if self.has_target { "target ||| " } else { "" };
        format!("the line has no scores; write it as `source ||| {target}scores`")
    }
}

/// The words of one block of lines, numbered in order of first occurrence.
#[derive(Default)]
pub struct BlockVocab<'a> {
    ids: HashMap<&'a str, u32>,
    pub words: Vec<&'a str>,
}

impl<'a> BlockVocab<'a> {
    /// Appends the ids of a phrase's words, and returns their number.
    fn push_phrase(&mut self, phrase: &'a str, ids: &mut Vec<u32>) -> Result<usize, String> {
        let start = ids.len();
        ids.extend(split_words(phrase).map(|word| {
            *self.ids.entry(word).or_insert_with(|| {
                self.words.push(word);
                self.words.len() as u32 - 1
            })
        }));
        match ids.len() - start {
            len @ ..=MAX_PHRASE_LEN => Ok(len),
            len => Err(format!("a phrase has {len} words, and the limit is {MAX_PHRASE_LEN}")),
        }
    }
}

/// Parses one block of lines.
#[derive(Default)]
pub struct Parser<'a> {
    pub source: BlockVocab<'a>,
    pub target: BlockVocab<'a>,
    pub rows: Vec<u32>,
    links: Vec<Link>,
    /// Maps a scores field to its parsed values' offset in `rows`, as reordering scores repeat.
    parsed_scores: HashMap<&'a str, usize>,
}

impl<'a> Parser<'a> {
    /// Adds a line's row. As in Moses, a line with no source phrase is skipped.
    pub fn push_line(&mut self, schema: TableSchema, line: &'a str) -> Result<(), String> {
        let fields = split_fields(line);
        if is_blank(fields[0]) {
            return Ok(());
        }
        let start = row::start(&mut self.rows, schema.table);
        let source_len = self.source.push_phrase(fields[0], &mut self.rows)?;
        let target = if schema.has_target { fields[1] } else { "" };
        let target_len = self.target.push_phrase(target, &mut self.rows)?;
        let scores = schema.scores(&fields);
        if schema.table == PHRASE_TABLE {
            self.push_scores(schema, scores)?;
            self.push_counts(fields[4])?;
            self.push_links(fields[3], source_len, target_len)?;
        } else if let Some(&offset) = self.parsed_scores.get(scores) {
            self.rows.extend_from_within(offset..offset + schema.score_count);
        } else {
            self.parsed_scores.insert(scores, self.rows.len());
            self.push_scores(schema, scores)?;
        }
        row::finish(&mut self.rows, start, source_len, target_len);
        Ok(())
    }

    fn push_scores(&mut self, schema: TableSchema, field: &str) -> Result<(), String> {
        let start = self.rows.len();
        for score in split_words(field) {
            let probability = parse_non_negative(score).ok_or_else(|| {
                format!("`{score}` is not a score; write probabilities, not their logarithms")
            })?;
            self.rows.push(log_score(probability).to_bits());
        }
        match self.rows.len() - start {
            0 => Err(schema.describe_missing_scores()),
            count if count == schema.score_count => Ok(()),
            count => Err(format!(
                "the line has {count} scores, but the table's first line has {}",
                schema.score_count
            )),
        }
    }

    /// Older tables have no joint count, and weighted corpora give fractions.
    fn push_counts(&mut self, field: &str) -> Result<(), String> {
        let mut counts = [0; 3];
        for (count, text) in counts.iter_mut().zip(split_words(field)) {
            let rounded = || parse_non_negative(text).map(|count| count.round() as u32);
            *count = (text.parse().ok().or_else(rounded))
                .ok_or_else(|| format!("`{text}` is not a count"))?;
        }
        self.rows.extend(counts);
        Ok(())
    }

    fn push_links(
        &mut self,
        field: &str,
        source_len: usize,
        target_len: usize,
    ) -> Result<(), String> {
        parse_links(field, source_len, target_len, &mut self.links)?;
        let start = self.rows.len();
        self.rows.resize(start + count_link_bytes(source_len, target_len).div_ceil(4), 0);
        let matrix = bytemuck::cast_slice_mut(&mut self.rows[start..]);
        set_link_bits(matrix, target_len, self.links.iter().copied());
        Ok(())
    }
}

fn parse_non_negative(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number| (0.0..f64::INFINITY).contains(number))
}
