//! The `sense` commands.

use crate::fixtures::create_ambiguous_model;
use crate::support::split_arguments;

#[test]
fn exported_instances_are_a_lexical_sample() {
    let sandbox = create_ambiguous_model();
    let instances =
        sandbox.run(&split_arguments("sense instances model text.fr text.en --alignment links"));
    let first = "d avocat\td lawyer\t4\tjuge a b c d avocat\t1\navocat\tlawyer\t5\t";
    assert!(instances.starts_with(first), "{instances}");
    sandbox.write("instances.tsv", instances);
    let table = sandbox.run(&split_arguments("sense cross-validate instances.tsv --folds 4"));
    let total: Vec<_> = table.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(total, ["All", "48", "4", "50.0%", "100.0%"]);
}

#[test]
fn a_sentences_table_has_its_probabilities_in_context() {
    let sandbox = create_ambiguous_model();
    let print_table = |flags: &str, sentence| {
        sandbox.pipe(&split_arguments(&format!("sense table model -{flags}")), sentence)
    };
    let parse_lawyer_scores = |sentence| -> Vec<f32> {
        let table = print_table("", sentence);
        let line = table.lines().find_map(|line| line.strip_prefix("avocat ||| lawyer ||| "));
        let scores = line.unwrap().strip_suffix(" ||| 0-0").unwrap();
        scores.split(' ').map(|score| score.parse().unwrap()).collect()
    };
    let (court, menu) =
        (parse_lawyer_scores("juge d avocat"), parse_lawyer_scores("salade d avocat"));
    assert_eq!(court[..4], menu[..4]);
    assert!(menu[4] < menu[2] && court[2] < court[4], "{court:?} {menu:?}");
    assert_eq!(print_table("", "avocat avocat").lines().count(), 2);
    assert!(print_table(" --positions", "avocat avocat").contains("\navocat@1 ||| lawyer"));
}

#[test]
fn markup_carries_the_predictions_to_the_moses_front_end() {
    let sandbox = create_ambiguous_model();
    let marked = sandbox.pipe(
        &split_arguments("sense markup model"),
        "juge a b c d avocat\n\nsalade a b c d avocat <b>",
    );
    assert!(
        marked.starts_with("juge a b c d <n english=\"lawyer||avocado\" prob=\"0."),
        "{marked}"
    );
    sandbox.run(&split_arguments("export model -o exported"));
    let mut moses = sandbox.command(&split_arguments("-f moses.ini -xml-input exclusive -dl 0"));
    let run = moses.current_dir(sandbox.path("exported")).write_stdin(marked).assert().success();
    let translation = String::from_utf8_lossy(&run.get_output().stdout);
    let lines: Vec<_> = translation.lines().map(str::trim).collect();
    assert_eq!(lines, ["judge a b c d lawyer", "", "salad a b c d avocado &lt;b&gt;"]);
    sandbox.assert_fails(&split_arguments("sense markup model --sense none"), &["no predictions"]);
}
