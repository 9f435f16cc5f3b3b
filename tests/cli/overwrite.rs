//! No command writes over its inputs, nor over an unrelated file unless forced.

use std::fs::File;
use std::process::Command;

use crate::fixtures::create_imported_model;
use crate::support::{Sandbox, split_arguments};

const NOTES: &str = "Chapter 1\nIt was a dark night.\n";

fn create_inputs() -> Sandbox {
    let sandbox = create_imported_model();
    sandbox.write("in.fr", "la maison bleue\nmon maison\n");
    sandbox.write("a.en", "the blue house\nmy house\n");
    sandbox.write("b.en", "the blue home\nmy home\n");
    sandbox.write("bank.tsv", "shore\t1\triver bank\nfirm\t1\tsavings bank\n".repeat(5));
    sandbox
}

#[test]
fn file_outputs_replace_only_their_own_kind() {
    let sandbox = create_inputs();
    sandbox.run(&split_arguments("lm build a.en -o a.lm"));
    let moses_inputs = ["in.fr", "phrases", "reordering", "lm.arpa", "moses.ini"];
    let cases: [(&str, &[&str]); 9] = [
        ("-f moses.ini -i in.fr -n-best-list OUTPUT 5", &moses_inputs),
        ("-f moses.ini -i in.fr -output-unknowns OUTPUT", &moses_inputs),
        ("-f moses.ini -i in.fr -alignment-output-file OUTPUT", &moses_inputs),
        ("-f moses.ini -i in.fr -output-search-graph OUTPUT", &moses_inputs),
        ("lm build a.en b.en -o OUTPUT", &["a.en", "b.en"]),
        ("lm convert a.lm -o OUTPUT", &["a.lm"]),
        ("align in.fr a.en --save OUTPUT", &["in.fr", "a.en"]),
        ("compare --ref a.en --system b=b.en --source in.fr -o OUTPUT", &["a.en", "b.en", "in.fr"]),
        ("sense train bank.tsv -o OUTPUT", &["bank.tsv"]),
    ];
    for (template, inputs) in cases {
        for input in inputs {
            let expected = std::fs::read(sandbox.path(input)).unwrap();
            let command = template.replace("OUTPUT", input) + " --force";
            sandbox
                .assert_fails(&split_arguments(&command), &[input, "both an input and an output"]);
            assert_eq!(std::fs::read(sandbox.path(input)).unwrap(), expected, "{command}");
        }
        sandbox.write("notes", NOTES);
        let command = template.replace("OUTPUT", "notes");
        sandbox.assert_fails(&split_arguments(&command), &["notes", "--force"]);
        assert_eq!(sandbox.read("notes"), NOTES, "{command}");
        sandbox.run(&split_arguments(&format!("{command} --force")));
        // The file is now a previous output.
        sandbox.run(&split_arguments(&command));
    }
}

#[test]
fn directory_outputs_refuse_unrelated_files_and_inputs() {
    let sandbox = create_inputs();
    std::fs::create_dir(sandbox.path("thesis")).unwrap();
    let experiment = "experiment model --systems none --runs 1 --metrics bleu --dev in.fr a.en";
    let experiment_with = |reference| format!("{experiment} --test in.fr {reference} -o");
    let mut commands = vec![
        "train in.fr a.en -o".to_owned(),
        "import moses.ini -o".into(),
        "export model -o".into(),
        "demo -o".into(),
        experiment_with("a.en"),
    ];
    if cfg!(feature = "probe") {
        sandbox.write("accepted.tsv", "bank\tshore\trive\nbank\tfirm\tbanque\n");
        sandbox.write("bank.fr", "rive\n".repeat(10));
        commands.push("probe bank.tsv --system a=bank.fr --accepted accepted.tsv -o".into());
    }
    for command in commands {
        for (output, file) in [("thesis", "thesis/notes"), ("notes", "notes")] {
            sandbox.write(file, NOTES);
            sandbox.assert_fails(&split_arguments(&format!("{command} {output}")), &[output]);
            assert_eq!(sandbox.read(file), NOTES, "{command}");
        }
    }

    sandbox.run(&split_arguments("export model -o text"));
    sandbox.run(&split_arguments(&format!("{} results", experiment_with("a.en"))));
    sandbox.write("model/moses.ini", sandbox.read("moses.ini"));
    for command in [
        "export model --phrases-of text/phrase-table -o text",
        "import model/moses.ini -o model",
        &format!("{} results", experiment_with("results/outputs/1-in.fr/none.1.txt")),
    ] {
        sandbox.assert_fails(&split_arguments(command), &["both an input and an output"]);
    }
}

#[test]
fn redirected_standard_streams_count_as_inputs_and_outputs() {
    let sandbox = create_inputs();
    let expected = sandbox.read("in.fr");
    let cases = [
        ("-f moses.ini -n-best-list in.fr 5 --force", false),
        ("lm build - -o in.fr --force", false),
        ("-f moses.ini", true),
        ("translate model in.fr", true),
        ("tokenize", true),
        ("eval in.fr a.en", true),
        ("align in.fr a.en", true),
    ];
    for (arguments, appends_to_input) in cases {
        let mut command = Command::new(env!("CARGO_BIN_EXE_polyseme"));
        command.current_dir(sandbox.path("")).args(split_arguments(arguments));
        command.stdin(File::open(sandbox.path("in.fr")).unwrap());
        if appends_to_input {
            command.stdout(File::options().append(true).open(sandbox.path("in.fr")).unwrap());
        }
        assert_eq!(command.output().unwrap().status.code(), Some(1), "{arguments}");
        assert_eq!(sandbox.read("in.fr"), expected, "{arguments}");
    }
}
