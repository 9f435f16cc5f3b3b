use std::collections::BTreeMap;
use std::io::Cursor;

use fastrand::Rng;
use polyseme_phrase_table::{Escaping, PhraseTable, export, import};
use polyseme_storage::{AtomicFile, Result};
use polyseme_text::{Bitext, Corpus, Lines, Link, parse_links};

pub fn create_lines(name: &str, text: &str) -> Lines {
    Lines::new(name, Cursor::new(text.to_owned())).unwrap()
}

pub fn compile_table(
    phrases: &str,
    reordering: &[&str],
    max_candidates: usize,
) -> Result<PhraseTable> {
    let reordering = reordering.iter().map(|text| create_lines("reordering", text)).collect();
    import(create_lines("phrases", phrases), reordering, max_candidates, None)
}

/// The phrase table's text, then each reordering table's.
pub fn export_texts(table: &PhraseTable) -> Vec<String> {
    let directory = tempfile::tempdir().unwrap();
    let paths = (0..=table.reordering_score_counts().len())
        .map(|index| directory.path().join(index.to_string()));
    let mut files = Vec::from_iter(paths.clone().map(|path| AtomicFile::create(path).unwrap()));
    let (phrases, reordering) = files.split_first_mut().unwrap();
    export(table, None, Escaping::Minimal, phrases, reordering).unwrap();
    files.into_iter().for_each(|file| file.commit().unwrap());
    paths.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// All that a table holds about a pair.
#[derive(Debug, PartialEq)]
pub struct Entry {
    /// The logs of the phrase scores, then of the reordering scores.
    pub scores: Vec<f32>,
    pub links: Vec<Link>,
    /// c(e), c(f) and c(f,e).
    pub counts: [Option<u32>; 3],
}

pub type Entries = BTreeMap<(String, String), Entry>;

pub fn collect_entries(table: &PhraseTable) -> Entries {
    let format_phrase = |ids: &[u32], word: fn(&PhraseTable, u32) -> &str| {
        Vec::from_iter(ids.iter().map(|&id| word(table, id))).join(" ")
    };
    let mut entries = Entries::new();
    let tables = 0..table.reordering_score_counts().len();
    let result = table.for_each_phrase(|source, _, candidates| {
        for candidate in candidates.iter() {
            let reordering = tables.clone().filter_map(|table| candidate.reordering(table));
            let entry = Entry {
                scores: candidate.scores().iter().chain(reordering.flatten()).copied().collect(),
                links: candidate.alignment().collect(),
                counts: [candidate.target_count(), candidates.source_count(), candidate.count()],
            };
            let target = format_phrase(candidate.words(), PhraseTable::target_word);
            entries.insert((format_phrase(source, PhraseTable::source_word), target), entry);
        }
    });
    result.unwrap();
    entries
}

/// Scores may differ by one in the sixth digit, and by the rounding error of an `f32` log.
#[track_caller]
pub fn assert_entries_equal(actual: &Entries, expected: &Entries) {
    assert_eq!(actual.len(), expected.len());
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 6e-6 + b.abs() * 2.0 * f32::EPSILON;
    for (actual, expected) in actual.iter().zip(expected) {
        let is_equal = actual.0 == expected.0
            && (&actual.1.links, actual.1.counts) == (&expected.1.links, expected.1.counts)
            && actual.1.scores.len() == expected.1.scores.len()
            && actual.1.scores.iter().zip(&expected.1.scores).all(is_close);
        assert!(is_equal, "{actual:?}\n{expected:?}");
    }
}

/// Takes each pair's source, target and links.
pub fn parse_bitext<Text: AsRef<str>>(pairs: impl IntoIterator<Item = [Text; 3]>) -> Bitext {
    let (mut bitext, mut links) = (Bitext::default(), Vec::new());
    for pair in pairs {
        let push = |corpus: &mut Corpus, text: &Text| {
            corpus.push(polyseme_text::split_words(text.as_ref()));
            corpus.sentence(corpus.len() - 1).len()
        };
        let lens = (push(&mut bitext.source, &pair[0]), push(&mut bitext.target, &pair[1]));
        parse_links(pair[2].as_ref(), lens.0, lens.1, &mut links).unwrap();
        bitext.alignments.push(links.iter().copied());
    }
    bitext
}

/// Skewed towards low word numbers, like real word frequencies.
pub fn generate_words(rng: &mut Rng, len: usize, vocabulary: usize) -> String {
    let word = |_| {
        let limit = rng.usize(1..=vocabulary);
        format!("w{}", rng.usize(..limit))
    };
    Vec::from_iter((0..len).map(word)).join(" ")
}

/// Links near the diagonal, with unlinked and doubly linked words, and some empty sentences.
pub fn generate_bitext(rng: &mut Rng, pairs: usize, vocabulary: usize) -> Bitext {
    parse_bitext((0..pairs).map(|_| {
        let (source_len, target_len) = (rng.usize(..12), rng.usize(..12));
        let links = Vec::from_iter((0..source_len.min(target_len)).map(|_| {
            let source = rng.usize(..source_len);
            let target = source * target_len / source_len + rng.usize(..3);
            format!("{source}-{}", target.saturating_sub(1).min(target_len - 1))
        }));
        let source = generate_words(rng, source_len, vocabulary);
        [source, generate_words(rng, target_len, vocabulary), links.join(" ")]
    }))
}
