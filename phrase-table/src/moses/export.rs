//! Writes a compiled table as Moses' text tables.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;

use polyseme_storage::{AtomicFile, Error, Result, WithPath};
use polyseme_util::map_in_order;

use super::escape::Escaping;
use super::number::{push_integer, push_probability};
use crate::candidates::{Candidate, Candidates};
use crate::compiled::{PhraseId, PhraseTable};

const PAGES_PER_TASK: usize = 128;
const PHRASES_PER_TASK: usize = 256;

/// Writes the phrase table, and one `fe` table for each reordering table that it holds. The caller
/// commits the files. A phrase's lines are adjacent, best first. With `sentences`, only their
/// phrases are written.
pub fn export(
    table: &PhraseTable,
    sentences: Option<&[Vec<String>]>,
    escaping: Escaping,
    phrases: &mut AtomicFile,
    reordering: &mut [AtomicFile],
) -> Result<()> {
    let (available_count, requested_count) =
        (table.reordering_score_counts().len(), reordering.len());
    if requested_count > available_count {
        return Err(Error::Invalid(format!(
            "{requested_count} reordering tables were requested, but the table has {available_count}"
        )));
    }
    let escape_vocabulary = |len: usize, word: fn(&PhraseTable, u32) -> &str| {
        Vec::from_iter((0..len as u32).map(|id| escaping.apply(word(table, id))))
    };
    let source_words = escape_vocabulary(table.source_vocabulary_len(), PhraseTable::source_word);
    let target_words = escape_vocabulary(table.target_vocabulary_len(), PhraseTable::target_word);

    let write = |texts: &mut [Vec<u8>], source: &[u32], candidates: &Candidates| {
        let mut pair = Vec::with_capacity(256);
        push_phrase(&mut pair, source, &source_words);
        let source_end = pair.len();
        for candidate in candidates.iter() {
            pair.truncate(source_end);
            pair.push(b' ');
            push_phrase(&mut pair, candidate.words(), &target_words);
            push_scores(&mut texts[0], &pair, candidate.scores());
            push_links_and_counts(&mut texts[0], candidates, candidate);
            for (index, text) in texts[1..].iter_mut().enumerate() {
                if let Some(scores) = candidate.reordering(index) {
                    push_scores(text, &pair, scores);
                    text.push(b'\n');
                }
            }
        }
    };
    let append = |texts: Vec<Vec<u8>>| {
        let files = std::iter::once(&mut *phrases).chain(&mut *reordering);
        files.zip(texts).try_for_each(|(file, text)| file.write_all(&text).with_path(file.path()))
    };

    if let Some(sentences) = sentences {
        let format = |selected_phrases: &[(PhraseId, Vec<u32>)]| {
            let (mut texts, mut candidates) =
                (vec![Vec::new(); 1 + requested_count], Candidates::default());
            for (phrase, source) in selected_phrases {
                table.read_candidates(*phrase, &mut candidates)?;
                write(&mut texts, source, &candidates);
            }
            Ok(texts)
        };
        return map_in_order(
            collect_phrases(table, sentences)?.chunks(PHRASES_PER_TASK),
            format,
            append,
        );
    }
    let format = |first_page: usize| {
        let pages = first_page..table.page_count().min(first_page + PAGES_PER_TASK);
        let mut texts = vec![Vec::new(); 1 + requested_count];
        table.for_each_phrase_in(pages, |source, _, candidates| {
            write(&mut texts, source, candidates)
        })?;
        Ok(texts)
    };
    map_in_order((0..table.page_count()).step_by(PAGES_PER_TASK), format, append)
}

/// Each phrase of the sentences with its words, in the table's order.
fn collect_phrases(
    table: &PhraseTable,
    sentences: &[Vec<String>],
) -> Result<Vec<(PhraseId, Vec<u32>)>> {
    let mut phrases = BTreeMap::new();
    for words in sentences {
        let ids = Vec::from_iter(words.iter().map(|word| table.source_id(word)));
        for suffix in (0..ids.len()).map(|start| &ids[start..]) {
            table.for_each_prefix(suffix, |length, phrase| {
                phrases
                    .entry(phrase)
                    .or_insert_with(|| suffix[..length].iter().flatten().copied().collect());
            })?;
        }
    }
    Ok(phrases.into_iter().collect())
}

fn push_phrase(text: &mut Vec<u8>, phrase: &[u32], words: &[Cow<str>]) {
    for &id in phrase {
        text.extend_from_slice(words[id as usize].as_bytes());
        text.push(b' ');
    }
    text.extend_from_slice(b"|||");
}

fn push_scores(text: &mut Vec<u8>, pair: &[u8], scores: &[f32]) {
    text.extend_from_slice(pair);
    for &score in scores {
        text.push(b' ');
        push_probability(text, score);
    }
}

fn push_links_and_counts(text: &mut Vec<u8>, candidates: &Candidates, candidate: Candidate) {
    text.extend_from_slice(b" |||");
    for link in candidate.alignment() {
        text.push(b' ');
        push_integer(text, link.source.into());
        text.push(b'-');
        push_integer(text, link.target.into());
    }
    text.extend_from_slice(b" |||");
    let counts = [candidate.target_count(), candidates.source_count(), candidate.count()];
    let known_count = counts.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    for count in &counts[..known_count] {
        text.push(b' ');
        push_integer(text, count.unwrap_or(0));
    }
    text.extend_from_slice(b" ||| |||\n");
}
