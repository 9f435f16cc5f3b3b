//! Comparisons of several systems, runs and test sets.

use polyseme_eval::{
    Comparison, ComparisonSettings, Metric, References, SystemOutputs, TableFormat, TestSet,
};
use serde_json::{Value, json};

/// Each run is specified by its number of errors on 40 one-word sentences.
fn create_test_set(name: &str, systems: &[(&str, &[usize])]) -> TestSet {
    let run = |&error_count: &usize| {
        (0..40)
            .map(|index| if index < error_count { "no" } else { "yes" }.to_owned().into())
            .collect()
    };
    let system = |&(name, runs): &(&str, &[usize])| SystemOutputs {
        name: name.into(),
        runs: runs.iter().map(run).collect(),
    };
    TestSet {
        name: name.into(),
        source: Vec::new(),
        references: References::new(vec![vec!["yes".into(); 40]]).unwrap(),
        systems: systems.iter().map(system).collect(),
    }
}

fn compare_by_wer(sets: &[TestSet]) -> Comparison<'_> {
    Comparison::new(
        sets,
        &ComparisonSettings { metrics: vec![Metric::Wer], ..ComparisonSettings::default() },
    )
    .unwrap()
}

#[test]
fn runs_are_averaged_and_any_system_can_be_the_baseline() {
    let systems: [(_, &[_]); 3] = [("plain", &[20]), ("psd", &[2, 4, 6]), ("twin", &[6, 2, 4])];
    let sets = [create_test_set("first", &systems), create_test_set("second", &systems[..2])];
    let comparison = compare_by_wer(&sets);
    let table: Value = serde_json::from_str(&comparison.format_table(TableFormat::Json)).unwrap();
    let psd = &table["test_sets"][1]["systems"][1];
    assert_eq!(psd["percent_differing"], 40.0);
    let wer = &psd["scores"]["wer"];
    assert_eq!([&wer["score"], &wer["run_deviation"]], [&json!(10.0), &json!(5.0)]);
    assert!(wer["p_value"].as_f64().unwrap() < 0.01);

    let table = comparison.format_table_for(&["twin", "psd"], TableFormat::Json);
    let table: Value = serde_json::from_str(&table).unwrap();
    assert_eq!(table["test_sets"][0]["systems"][1]["scores"]["wer"]["p_value"], 1.0);
}

#[test]
fn names_are_escaped_in_latex_and_markdown() {
    let sets = [
        create_test_set("a_b", &[("[5%] & a|b\n<i>\\", &[20]), ("psd", &[4])]),
        create_test_set("c", &[("d", &[1])]),
    ];
    let comparison = compare_by_wer(&sets);
    let latex = comparison.format_table(TableFormat::Latex);
    let name = r"{[}5\%] \& a\textbar{}b \textless{}i\textgreater{}\textbackslash{}";
    assert!(latex.contains(&format!(r"a\_b & {name} & 50.00 &  \\")), "{latex}");
    assert!(latex.contains(r" & psd & {*}\textbf{10.00} & 40.0\% \\"), "{latex}");
    let markdown = comparison.format_table(TableFormat::Markdown);
    assert!(markdown.contains(r"| a\_b | \[5%\] \& a\|b \<i\>\\ | 50.00 |  |"), "{markdown}");
}

#[test]
fn an_added_baseline_gives_pairwise_p_values_in_every_format() {
    let sets = [create_test_set("a", &[("none", &[20]), ("w_sd", &[8]), ("psd", &[6])])];
    let mut comparison = compare_by_wer(&sets);
    let read_json = |table: String| serde_json::from_str::<Value>(&table).unwrap();
    let get_wer =
        |table: &Value, row: usize| table["test_sets"][0]["systems"][row]["scores"]["wer"].clone();
    let pair_table = read_json(comparison.format_table_for(&["w_sd", "psd"], TableFormat::Json));
    let expected = get_wer(&pair_table, 1)["p_value"].as_f64().unwrap();
    assert!((0.05..1.0).contains(&expected), "{expected}");

    for name in ["w_sd", "w_sd", "none"] {
        comparison.add_baseline(name).unwrap();
    }
    let table = read_json(comparison.format_table(TableFormat::Json));
    assert_eq!(get_wer(&table, 2)["p_values_against"], json!({"w_sd": expected}));
    assert!(get_wer(&table, 2)["p_value"].as_f64().unwrap() < 0.01);
    for (format, label) in [
        (TableFormat::Text, "p vs w_sd"),
        (TableFormat::Markdown, r"p vs w\_sd"),
        (TableFormat::Latex, r"p vs w\_sd"),
    ] {
        let table = comparison.format_table(format);
        let lines: Vec<_> = table.lines().filter(|line| line.contains("p vs")).collect();
        assert_eq!(lines.len(), 1, "{table}");
        assert!(
            lines[0].contains(label) && lines[0].contains(&format!("{expected:.3}")),
            "{table}"
        );
        assert!(!comparison.format_table_for(&["none", "psd"], format).contains("p vs"));
    }
}
