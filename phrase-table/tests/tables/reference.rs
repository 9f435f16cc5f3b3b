//! Comparisons with the tables that Moses built.

use std::path::{Path, PathBuf};

use polyseme_phrase_table::{TrainOptions, import, train};
use polyseme_text::Lines;

use crate::naive;
use crate::support::{assert_entries_equal, collect_entries, parse_bitext};

fn get_data_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(name)
}

#[test]
#[ignore = "needs ../shared"]
fn the_first_2000_pairs_give_the_tables_of_moses() {
    let open = |name: &str| Lines::open(get_data_path(name)).unwrap();
    let mut files =
        ["fr", "en", "align"].map(|name| open(&format!("europarl-200k/train.{name}.xz")));
    let bitext =
        parse_bitext((0..2000).map(|_| files.each_mut().map(|file| file.next().unwrap().unwrap())));
    let options = TrainOptions { max_candidates: 0, ..TrainOptions::default() };
    let actual = collect_entries(&train(&bitext, &options, None, &|_| ()).unwrap());

    let phrases = open("moses-reference/first2000.phrase-table.xz");
    let reordering = vec![open("moses-reference/first2000.reordering-table.xz")];
    // Ties between alignments are broken as in Moses, so every pair must match.
    assert_entries_equal(&actual, &collect_entries(&import(phrases, reordering, 0, None).unwrap()));
    let ties = naive::extract(&bitext, 7).values().filter(|pair| pair.is_tied()).count();
    assert_eq!((actual.len(), ties), (176_669, 531));
}
