//! `sense train`, `sense test` and `sense cross-validate`.

use crate::support::Sandbox;

const SAMPLE: &str = "shore\t1\triver bank\nfirm\t1\tsavings bank\nfirm\t1\tcentral bank\n";

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("train.tsv", SAMPLE.repeat(20));
    sandbox.write("test.tsv", format!("{SAMPLE}unclear\t0\tbank\n"));
    sandbox
}

fn split_arguments(command: &str) -> Vec<&str> {
    command.split(' ').collect()
}

#[test]
fn both_classifiers_beat_the_most_frequent_sense() {
    let sandbox = create_sandbox();
    for classifier in ["ensemble", "network"] {
        sandbox.run(&["sense", "train", "train.tsv", "-o", "bank.bin", "--classifier", classifier]);
        let table = sandbox.run(&split_arguments("sense test bank.bin test.tsv"));
        let row: Vec<_> = table.lines().last().unwrap().split_whitespace().skip(1).collect();
        assert_eq!(row, ["3", "2", "66.7%", "100.0%"], "{classifier}");
    }
}

#[test]
fn unusable_samples_are_errors() {
    let sandbox = create_sandbox();
    sandbox.run(&split_arguments("sense train train.tsv -o bank.bin"));
    sandbox.write("other.tsv", "line\tcord\t0\tline\n");
    sandbox.write("unclear.tsv", "unclear\t0\tbank\n");
    for (command, expected) in [
        (
            "sense train test.tsv -o few.bin --classifier network",
            ["25 examples", "--classifier ensemble"],
        ),
        ("sense test bank.bin other.tsv", ["line 1", "not trained on `line`"]),
        ("sense test bank.bin unclear.tsv", ["every example", "`unclear`"]),
        ("sense cross-validate test.tsv", ["3 examples", "5 folds"]),
    ] {
        sandbox.assert_fails(&split_arguments(command), &expected);
    }
}

#[test]
fn train_replaces_an_unrelated_file_only_with_force_and_never_an_input() {
    let sandbox = create_sandbox();
    sandbox.write("notes.txt", "notes\n");
    sandbox.assert_fails(
        &split_arguments("sense train train.tsv -o notes.txt"),
        &["is not a previous output"],
    );
    sandbox.assert_fails(
        &split_arguments("sense train train.tsv -o train.tsv --force"),
        &["is both an input and an output"],
    );
    for (name, expected) in [("notes.txt", "notes\n"), ("train.tsv", &SAMPLE.repeat(20))] {
        assert_eq!(std::fs::read_to_string(sandbox.path(name)).unwrap(), expected);
    }
    sandbox.run(&split_arguments("sense train train.tsv -o notes.txt --force"));
    sandbox.run(&split_arguments("sense test notes.txt test.tsv"));
}
