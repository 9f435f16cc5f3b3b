use fastrand::Rng;
use polyseme_phrase_table::{TextTable, TrainOptions, import_declared, train};

use crate::support::{
    assert_entries_equal, collect_entries, compile_table, create_lines, export_texts,
    generate_bitext,
};

#[test]
fn exported_tables_import_again_in_any_line_order() {
    let mut rng = Rng::with_seed(1);
    let table = train(&generate_bitext(&mut rng, 800, 10), &TrainOptions::default(), None, &|_| ())
        .unwrap();
    let shuffled = Vec::from_iter(export_texts(&table).iter().map(|text| {
        let mut lines = Vec::from_iter(text.lines());
        rng.shuffle(&mut lines);
        lines.join("\n")
    }));
    assert_entries_equal(
        &collect_entries(&compile_table(&shuffled[0], &[&shuffled[1]], 0).unwrap()),
        &collect_entries(&table),
    );
}

#[test]
fn optional_fields_and_odd_lines_are_read_as_moses_reads_them() {
    let phrases = "\n\
        a ||| x ||| 0 2.718\n\
        \t ||| no source ||| 1 1\n\
        a|||  y\tz |||1 0.5||| 0-1 0-0 ||| 3 1.2e+06 ||| sparse 1 ||| {{Key value}}\n\
        a |||  ||| 1 0.25 |||  ||| 1 2 0.9\n\
        a ||| x ||| 1 0.125 ";
    let expected = "\
        a ||| x ||| 0 2.718 ||| ||| 0 1200000 ||| |||\n\
        a ||| y z ||| 1 0.5 ||| 0-0 0-1 ||| 3 1200000 ||| |||\n\
        a ||| ||| 1 0.25 ||| ||| 1 1200000 1 ||| |||\n\
        a ||| x ||| 1 0.125 ||| ||| 0 1200000 ||| |||\n";
    assert_eq!(export_texts(&compile_table(phrases, &[], 0).unwrap()), [expected]);
}

#[test]
fn reordering_tables_join_by_pair_or_by_source() {
    let phrases = "a ||| x ||| 0.6\nb ||| x ||| 1\na ||| y ||| 0.4";
    let by_pair = "a ||| y ||| 0.1 0.9\nc ||| z ||| 1 1\nb ||| x ||| 0 1\na ||| y ||| 0.2 0.8";
    let table = compile_table(phrases, &[by_pair, "a ||| 0.1 0.2 0.7"], 0).unwrap();
    assert_eq!(table.reordering_score_counts(), [2, 3]);
    let expected = [
        "a ||| y ||| 0.2 0.8\nb ||| x ||| 0 1\n",
        "a ||| x ||| 0.1 0.2 0.7\na ||| y ||| 0.1 0.2 0.7\n",
    ];
    assert_eq!(export_texts(&table)[1..], expected);
}

#[test]
fn pruning_ranks_by_direct_probability_then_score_sum() {
    let phrases = "a ||| x ||| 1 1 0.1 1\na ||| y ||| 0.1 0.1 0.2 0.1\na ||| z ||| 0.1 0.1 0.2 0.2\na ||| w ||| 0 0 0.5 0";
    let entries = collect_entries(&compile_table(phrases, &[], 2).unwrap());
    assert_eq!(Vec::from_iter(entries.keys().map(|pair| &pair.1)), ["w", "z"]);
}

#[test]
fn parse_errors_report_the_line_and_cause() {
    let long = format!("{}||| x ||| 1", "a ".repeat(256));
    let cases = [
        ("a ||| x", "write it as `source ||| target ||| scores`"),
        ("a ||| x ||| 1 1", "has 2 scores, but the table's first line has 1"),
        ("a ||| x ||| -0.5", "not their logarithms"),
        ("a ||| x ||| 0,5", "`0,5` is not a score"),
        ("a ||| x ||| nan", "`nan` is not a score"),
        ("a ||| x ||| 1 ||| 0-1", "link `0-1` lies outside"),
        ("a ||| x ||| 1 ||| 0-0 ||| many", "`many` is not a count"),
        (&long, "the limit is 255"),
    ];
    // Enough lines for several blocks, of which the earliest bad one must be reported.
    let valid_lines = "a ||| x ||| 1\n".repeat(30_000);
    for (line, cause) in cases {
        let message = compile_table(&format!("{valid_lines}{line}\n{valid_lines}bad"), &[], 0)
            .err()
            .unwrap()
            .to_string();
        assert!(
            message.starts_with("phrases, line 30001: ") && message.contains(cause),
            "{message}"
        );
    }
    let message =
        |phrases, reordering| compile_table(phrases, &[reordering], 0).err().unwrap().to_string();
    assert_eq!(message("\n", ""), "phrases: the table is empty");
    assert_eq!(message("||| a ||| 1", ""), "phrases: no line has a source phrase");
    assert!(message("a ||| x ||| 1", "a ||| 1 1\nb ||| 1").starts_with("reordering, line 2: "));
}

#[test]
fn a_declared_table_may_be_empty_but_must_match_its_score_count() {
    let declared =
        |text, count| TextTable { lines: create_lines("text", text), score_count: Some(count) };
    let table = import_declared(declared("", 4), vec![declared("", 6)], 0, None).unwrap();
    assert_eq!((table.score_count(), table.reordering_score_counts()), (4, &[6][..]));
    let error = import_declared(declared("a ||| x ||| 1 1", 4), Vec::new(), 0, None).err().unwrap();
    assert_eq!(
        error.to_string(),
        "text, line 1: the line has 2 scores, but the configuration says 4"
    );
}

#[test]
fn a_hierarchical_rule_table_is_rejected() {
    let error =
        compile_table("la [X][X] [X] ||| the [X][X] [X] ||| 1 ||| 1-1", &[], 0).err().unwrap();
    assert!(error.to_string().contains("hierarchical"));
}
