//! Small models and corpora that several test modules use.

use crate::support::{Sandbox, split_arguments};

pub const PHRASES: &str = "\
la ||| the ||| 0.5 0.5 ||| 0-0
maison ||| house ||| 0.5 0.5 ||| 0-0
maison ||| home ||| 0.25 0.5 ||| 0-0
bleue ||| blue ||| 1 1 ||| 0-0
la maison ||| the home ||| 0.1 0.1 ||| 0-0 1-1
";

pub const REORDERING: &str = "\
la ||| the ||| 0.5 0.25 0.25 0.5 0.25 0.25
maison ||| house ||| 0.5 0.25 0.25 0.5 0.25 0.25
bleue ||| blue ||| 0.25 0.25 0.5 0.25 0.5 0.25
";

pub const ARPA: &str = "\\data\\\nngram 1=7\nngram 2=4\n
\\1-grams:\n-3\t<unk>\t0\n-99\t<s>\t0\n-1\t</s>\t0\n-2\tthe\t0\n-2\thouse\t0\n-3\thome\t0\n-2\tblue\t0\n
\\2-grams:\n-0.5\t<s> the\n-0.5\tthe blue\n-0.5\tblue house\n-0.5\thouse </s>\n
\\end\\\n";

pub const INI: &str = "\
[distortion-limit]
6
[feature]
UnknownWordPenalty
WordPenalty
PhraseDictionaryMemory name=TM0 num-features=2 path=phrases input-factor=0 output-factor=0
LexicalReordering type=wbe-msd-bidirectional-fe-allff path=reordering # a comment
Distortion
KENLM name=LM0 path=lm.arpa
[weight]
WordPenalty0= -1
TM0= 0.2 0.2
LexicalReordering0= 0.1 0.1 0.1 0.1 0.1 0.1
Distortion0= 0.1
LM0= 0.5
";

/// Trains on the files of [`create_monotone_corpus`].
pub const TRAIN_ENSEMBLE: &str =
    "train text.fr text.en --tokenized --alignment links --classifier ensemble -o model";

/// Moses' text files for a model small enough to score by hand.
pub fn create_moses_model() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in
        [("phrases", PHRASES), ("reordering", REORDERING), ("lm.arpa", ARPA), ("moses.ini", INI)]
    {
        sandbox.write(name, text);
    }
    sandbox
}

/// [`create_moses_model`], imported as `model`.
pub fn create_imported_model() -> Sandbox {
    let sandbox = create_moses_model();
    sandbox.run(&["import", "moses.ini", "-o", "model"]);
    sandbox
}

/// Writes twelve copies of `pairs`, which are translated word for word, and their alignments.
pub fn create_monotone_corpus(pairs: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let write_file = |name, format_line: &dyn Fn(&(&str, &str)) -> String| {
        let lines = pairs.iter().map(|pair| format_line(pair) + "\n");
        sandbox.write(name, String::from_iter(lines).repeat(12));
    };
    write_file("text.fr", &|(french, _)| french.to_string());
    write_file("text.en", &|(_, english)| english.to_string());
    write_file("links", &|(_, english)| {
        let positions = 0..english.split(' ').count();
        Vec::from_iter(positions.map(|position| format!("{position}-{position}"))).join(" ")
    });
    sandbox
}

/// A model in which only a word beyond the language model's context disambiguates `avocat`.
pub fn create_ambiguous_model() -> Sandbox {
    let sandbox = create_monotone_corpus(&[
        ("juge a b c d avocat", "judge a b c d lawyer"),
        ("salade a b c d avocat", "salad a b c d avocado"),
    ]);
    sandbox.run(&split_arguments(&format!("{TRAIN_ENSEMBLE} --max-phrase-length 2")));
    sandbox
}

/// Writes the first `line_count` lines of the demo corpus' `train`, `dev` or `test` split.
pub fn write_demo_split(sandbox: &Sandbox, split: &str, line_count: usize) {
    for name in [format!("{split}.en"), format!("{split}.fr")] {
        let path = format!("{}/demo/{name}", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(path).unwrap();
        sandbox.write(&name, text.split_inclusive('\n').take(line_count).collect::<String>());
    }
}

/// A model of raw text that translates a few English words into French ones, in order.
pub fn create_word_model() -> Sandbox {
    let sandbox = create_monotone_corpus(&[
        ("ouvrir le fichier", "open the file"),
        ("fermer le dossier", "close the folder"),
        ("ouvrir le dossier", "open the folder"),
        ("fermer le fichier", "close the file"),
        ("un fichier", "one file"),
        ("trois fichiers", "three files"),
    ]);
    sandbox.run(&split_arguments("train text.en text.fr --classifier none --threads 1 -o model"));
    sandbox
}

/// Copies a model of `tests/stored` to `model`.
pub fn copy_stored_model(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("model")).unwrap();
    let directory = format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR"));
    for entry in std::fs::read_dir(directory).unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), sandbox.path("model").join(entry.file_name())).unwrap();
    }
    sandbox
}
