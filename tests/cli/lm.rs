use crate::support::{Sandbox, get_shared_path};

const TEXT: &str = "the cat sat\nthe cat ran\na dog sat\n";

#[test]
fn every_model_format_gives_the_same_scores() {
    let sandbox = Sandbox::new();
    sandbox.write("text", TEXT);
    sandbox.pipe(&["lm", "build", "-", "-o", "model", "--order", "3"], TEXT);
    sandbox.run(&["lm", "build", "text", "-o", "model.arpa.gz", "--order", "3"]);
    sandbox.run(&["lm", "convert", "model.arpa.gz", "-o", "compiled"]);
    sandbox.write("printed", sandbox.run(&["lm", "convert", "compiled", "-o", "-"]));
    let query = |model| sandbox.pipe(&["lm", "query", model, "--show", "words"], "the cow sat\n\n");
    let scores = query("model");
    assert!(
        scores.starts_with("the -0.") && scores.ends_with("OOVs:\t1\nTokens:\t5\n"),
        "{scores}"
    );
    assert_eq!(scores.matches("Total: ").count(), 2);
    for model in ["model.arpa.gz", "compiled", "printed"] {
        assert_eq!(query(model), scores);
    }
}

#[test]
fn an_arpa_file_that_repeats_an_n_gram_can_be_written_and_read_again() {
    let sandbox = Sandbox::new();
    let unigrams = "\\1-grams:\n-1\t<s>\t0\n-1\t</s>\t0\n-1\ta\t0\n";
    let bigrams = "\\2-grams:\n-0.5\t<s> a\n-0.5\t<s> a\n";
    sandbox.write(
        "one",
        format!("\\data\\\nngram 1=3\nngram 2=2\n\n{unigrams}\n{bigrams}\n\\end\\\n"),
    );
    sandbox.run(&["lm", "convert", "one", "-o", "two.arpa"]);
    assert!(sandbox.pipe(&["lm", "query", "two.arpa"], "a").starts_with("Total: -1.5 "));
}

#[test]
fn several_texts_are_pruned_together() {
    let sandbox = Sandbox::new();
    sandbox.write("one", "a b\n");
    sandbox.write("two", "a c\n");
    let arpa = sandbox.run(&["lm", "build", "one", "two", "--order=2", "--prune=0,1", "-o", "-"]);
    assert!(arpa.contains("ngram 1=6\nngram 2=1\n") && arpa.contains("\t<s> a\n"), "{arpa}");
}

#[test]
fn invalid_arguments_are_reported_and_change_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write("text", TEXT);
    sandbox.write("empty", "");
    sandbox.run(&["lm", "build", "text", "-o", "model.arpa"]);
    sandbox.assert_fails(&["lm", "build", "empty", "-o", "text", "--force"], &["no text"]);
    sandbox.assert_fails(&["lm", "build", "model.arpa", "-o", "text", "--force"], &["lm convert"]);
    sandbox.assert_fails(&["lm", "build", "text", "-o", "model.arpa.xz"], &[".arpa.gz"]);
    sandbox.assert_fails(&["lm", "query", "text"], &["text: not a language model"]);
    sandbox.assert_fails(&["lm", "build", "text", "-o", "/dev/stdout"], &["a regular file"]);
    assert_eq!(sandbox.read("text"), TEXT);
}

#[test]
fn an_input_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("text", TEXT);
    sandbox.run(&["lm", "build", "text", "-o", "model.arpa"]);
    let arpa = sandbox.read("model.arpa");
    std::fs::hard_link(sandbox.path("text"), sandbox.path("link")).unwrap();
    for [command, input, output] in
        [["build", "text", "link"], ["convert", "model.arpa", "./model.arpa"]]
    {
        sandbox.assert_fails(
            &["lm", command, input, "-o", output, "--force"],
            &["both an input and an output"],
        );
    }
    let redirected = std::process::Command::new(env!("CARGO_BIN_EXE_polyseme"))
        .args(["lm", "build", "-", "--force", "-o"])
        .arg(sandbox.path("text"))
        .stdin(std::fs::File::open(sandbox.path("text")).unwrap())
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&redirected.stderr).contains("both an input and an output"));
    assert_eq!([sandbox.read("text"), sandbox.read("model.arpa")], [TEXT, &arpa]);
}

#[test]
fn an_unrelated_file_is_replaced_only_with_force() {
    let sandbox = Sandbox::new();
    sandbox.write("text", TEXT);
    sandbox.run(&["lm", "build", "text", "-o", "model"]);
    for [command, input] in [["build", "text"], ["convert", "model"]] {
        for output in ["other.en", "other.arpa", "other.arpa.gz"] {
            sandbox.write(output, "user data");
            let args = ["lm", command, input, "-o", output];
            sandbox.assert_fails(&args, &[output, "is not a previous output"]);
            assert_eq!(sandbox.read(output), "user data");
            sandbox.run(&[&args[..], &["--force"]].concat());
            sandbox.run(&args);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn europarl_gives_the_counts_and_perplexity_of_kenlm() {
    let sandbox = Sandbox::new();
    let train = get_shared_path("europarl-200k/train.en.xz");
    let run = sandbox.command(&["lm", "build", &train, "-o", "model"]).assert().success();
    let messages = String::from_utf8_lossy(&run.get_output().stderr);
    assert!(messages.contains("40793 / 689767 / 2222419 / 3555869 / 4193244"), "{messages}");
    let test = get_shared_path("europarl-200k/test.en");
    let summary = sandbox.run(&["lm", "query", "model", &test, "--show", "summary"]);
    let values = summary.lines().map(|line| line.split_once('\t').unwrap().1.parse().unwrap());
    for (actual, expected) in values.collect::<Vec<f64>>()[..3].iter().zip([79.85, 74.91, 313.0]) {
        assert!((actual - expected).abs() <= 0.01, "{summary}");
    }
}
