//! The Moses front end, `import` and `export`, on a model small enough to score by hand.

use crate::fixtures::{ARPA, INI, PHRASES, create_imported_model, create_moses_model};
use crate::support::{Sandbox, get_shared_path};

fn decode(sandbox: &Sandbox, flags: &[&str], input: &str) -> String {
    sandbox.pipe(&[&["-f", "moses.ini"], flags].concat(), input)
}

#[test]
fn output_is_formatted_as_in_moses() {
    let sandbox = create_moses_model();
    let cases: [(&[&str], &str); 7] = [
        (&[], "the blue house \n\nmon house \n"),
        (
            &["-dl", "0", "-print-id", "-start-translation-id", "4"],
            "4 the house blue \n5 \n6 mon house \n",
        ),
        (&["-t"], "the |0-0| blue |2-2| house |1-1| \n\nmon |0-0| house |1-1| \n"),
        (
            &["-print-alignment-info"],
            "the blue house ||| 0-0 2-1 1-2 \n||| \nmon house ||| 0-0 1-1 \n",
        ),
        (&["-mu", "--threads", "1"], "the blue house \n\nUNKmon house \n"),
        (&["-drop-unknown", "-v", "0"], "the blue house \n\nhouse \n"),
        (&["-mbr", "-search-algorithm", "1", "-cbp", "50"], "the blue house \n\nmon house \n"),
    ];
    for (flags, expected) in cases {
        assert_eq!(
            decode(&sandbox, flags, "la maison bleue\n\nmon|DET maison\n"),
            expected,
            "{flags:?}"
        );
    }
}

#[test]
fn n_best_lists_and_weights_follow_the_tuning_protocol() {
    let sandbox = create_moses_model();
    let overwrite = ["-weight-overwrite", "TM0= x 0.3 LM0= 1"];
    assert_eq!(
        decode(&sandbox, &[&overwrite[..], &["-show-weights"]].concat(), ""),
        "LexicalReordering0= 0.100000 0.100000 0.100000 0.100000 0.100000 0.100000\n\
         Distortion0= 0.100000\nLM0= 1.000000\nUnknownWordPenalty0 UNTUNEABLE\n\
         WordPenalty0= -1.000000\nTM0= 0.200000 0.300000\n"
    );
    let flags = ["-n-best-list", "list", "2", "distinct", "-include-segmentation-in-n-best"];
    assert_eq!(decode(&sandbox, &flags, "<seg id=\"7\">maison</seg>"), "house \n");
    assert_eq!(
        sandbox.read("list"),
        "7 ||| house  ||| LexicalReordering0= -0.693147 0 0 0 0 0 Distortion0= 0 LM0= -5.75646 \
         WordPenalty0= -1 TM0= -0.693147 -0.693147 ||| -2.22481 ||| 0=0\n\
         7 ||| home  ||| LexicalReordering0= 0 0 0 0 0 0 Distortion0= 0 LM0= -9.21034 \
         WordPenalty0= -1 TM0= -1.38629 -0.693147 ||| -4.02106 ||| 0=0\n"
    );
}

#[test]
fn the_search_graph_leads_to_the_best_score() {
    let sandbox = create_moses_model();
    let best = decode(&sandbox, &["-osg", "graph", "-output-hypo-score"], "la maison bleue");
    let graph = sandbox.read("graph");
    assert!(graph.starts_with("0 hyp=0 stack=0\n"));
    let goal_line = graph.lines().find(|line| line.contains(" stack=3 ")).unwrap();
    assert!(
        goal_line.contains(&format!(
            " score={:.3} ",
            best.split(' ').next().unwrap().parse::<f32>().unwrap()
        )),
        "{goal_line}"
    );
    assert!(goal_line.ends_with("forward=-1 fscore=0.000 covered=1-1 out=house"), "{goal_line}");
}

#[test]
fn each_markup_mode_has_its_documented_effect() {
    let sandbox = create_moses_model();
    let line = r#"la <n translation="hut" prob="0.01">maison</n>"#;
    let home = r#"la <n translation="home" prob="1e-30">maison</n>"#;
    let cases = [
        ("ignore", line, "the house ||| 0-0 1-1 \n"),
        ("inclusive", line, "the house ||| 0-0 1-1 \n"),
        ("exclusive", line, "the hut ||| 0-0 \n"),
        ("exclusive", home, "the home ||| 0-0 \n"),
        ("constraint", home, "the home ||| 0-0 1-1 \n"),
        ("ignore", "la maison <wall/> bleue", "the house blue ||| 0-0 1-1 2-2 \n"),
        ("ignore", "<zone> la maison </zone> bleue", "the house blue ||| 0-0 1-1 2-2 \n"),
        ("pass-through", "<b>", "<b> ||| 0-0 \n"),
        ("exclusive", "<b>", "<b> ||| 0-0 \n"),
    ];
    for (mode, line, expected) in cases {
        assert_eq!(
            decode(&sandbox, &["-print-alignment-info", "-xml-input", mode], line),
            expected,
            "{mode}: {line}"
        );
    }
}

#[test]
fn a_marked_span_has_its_source_only_reordering_scores() {
    let sandbox = create_moses_model();
    sandbox.write("moses.ini", INI.replace("-fe-", "-f-"));
    sandbox.write("reordering", "maison ||| 0.5 0.25 0.25 0.5 0.25 0.25\n");
    let flags = ["-xi", "exclusive", "-n-best-list", "-", "1"];
    let list = decode(&sandbox, &flags, r#"<n translation="hut">maison</n>"#);
    assert!(list.starts_with("0 ||| hut  ||| LexicalReordering0= -0.693147 0 "), "{list}");
}

#[test]
fn old_and_pharaoh_files_score_like_the_new_one() {
    let sandbox = create_moses_model();
    let decode_with_score = |flags: &[&str]| {
        decode(&sandbox, &[flags, &["-output-hypo-score"]].concat(), "la maison bleue")
    };
    let (free, monotone) = (decode_with_score(&[]), decode_with_score(&["-dl", "0"]));
    let weights = "[weight-t]\n0.2\n0.2\n[weight-l]\n0.5\n[weight-w]\n-1\n[weight-d]\n".to_owned()
        + &"0.1\n".repeat(7);
    let old = "[ttable-file]\n0 0 0 2 phrases\n[lmodel-file]\n8 0 2 lm.arpa\n[distortion-file]\n0-0 msd-bidirectional-fe 6 reordering\n";
    sandbox.write("moses.ini", old.to_owned() + &weights);
    assert_eq!(
        (decode_with_score(&[]), decode_with_score(&["-dl", "0"])),
        (free.clone(), monotone.clone())
    );
    assert_ne!(decode_with_score(&["-lm", "0.4"]), free);

    let pharaoh = "[ttable-file]\nphrases\n[lmodel-file]\nlm.arpa\n[distortion-file]\nreordering\n[distortion-type]\ndistance\norientation-bidirectional-fe\n";
    sandbox.write("moses.ini", pharaoh.to_owned() + &weights);
    assert_eq!(
        (decode_with_score(&["-dl", "0"]), decode_with_score(&["-monotone"])),
        (free, monotone)
    );
    assert_eq!(decode(&sandbox, &[], r#"<n english="hut">maison</n>"#), "hut \n");
}

#[test]
fn unsupported_settings_are_refused_by_name() {
    let sandbox = create_moses_model();
    let edits = [
        ("PhraseDictionaryMemory", "ProbingPT", "line 6: ProbingPT: Moses' binary phrase tables"),
        ("Distortion\n", "OpSequenceModel path=x\n", "line 8: OpSequenceModel"),
        ("output-factor=0", "output-factor=0,1", "factored models"),
        ("[distortion-limit]\n6", "[inputtype]\n2", "lattice"),
        ("[distortion-limit]\n6", "[search-algorithm]\n3", "hierarchical"),
        ("[distortion-limit]", "[distorsion]", "line 1: `distorsion` is not supported"),
        ("num-features=2", "num-features=3", "line 12: TM0 needs 3 weights"),
        ("LM0= 0.5", "LM1= 0.5", "unknown feature `LM1` in weights"),
        ("LM0= 0.5", "LM0= nan", "is not a number"),
    ];
    for (old, new, message) in edits {
        sandbox.write("edited.ini", INI.replace(old, new));
        sandbox.assert_fails(&["-f", "edited.ini"], &[message]);
    }
    sandbox.command(&["-f", "moses.ini", "-lmbr"]).assert().code(2);
}

#[test]
fn a_model_survives_import_and_export() {
    let sandbox = create_moses_model();
    let decode_n_best = |ini| {
        sandbox.pipe(
            &["-f", ini, "-n-best-list", "-", "20", "-labeled-n-best-list", "false"],
            "la maison bleue",
        )
    };
    let list_scores = |list: String| {
        Vec::from_iter(list.lines().map(|line| line.rsplit("|||").next().unwrap().to_owned()))
    };
    let expected = list_scores(decode_n_best("moses.ini"));
    assert!(expected.len() > 5);

    // An ini cannot name a path with a space, which the sandbox's has.
    let directory = tempfile::tempdir().unwrap();
    let [model, exported] =
        ["model", "exported"].map(|name| directory.path().join(name).to_str().unwrap().to_owned());
    sandbox.run(&["import", "moses.ini", "-o", &model]);
    sandbox.run(&["export", &model, "-o", &exported]);
    for ini in [model.clone() + "/moses.ini", exported + "/moses.ini"] {
        assert_eq!(list_scores(decode_n_best(ini.leak())), expected);
    }
    assert_eq!(sandbox.pipe(&["translate", &model], "la maison bleue"), "the blue house\n");
    sandbox.assert_fails(&["export", &model, "-o", "."], &["did not make"]);
}

#[test]
fn an_import_translates_as_its_ini_does() {
    let sandbox = create_moses_model();
    let distractors = (0..50).map(|index| format!("maison ||| hut{index} ||| 0.5 0.9\n"));
    sandbox.write("phrases", String::from_iter(distractors) + PHRASES);
    sandbox.write("moses.ini", format!("[drop-unknown]\n1\n{INI}"));
    sandbox.run(&["import", "moses.ini", "-o", "model"]);
    assert_eq!(decode(&sandbox, &[], "mon maison"), "house \n");
    assert_eq!(sandbox.pipe(&["translate", "model"], "mon maison"), "house\n");
}

#[test]
fn an_over_long_line_is_skipped_and_the_run_continues() {
    let sandbox = create_moses_model();
    let input = format!("{}\nla\n{}\nmaison\n", "la ".repeat(20_001), "la ".repeat(1 << 19));
    let run = sandbox.command(&["-f", "moses.ini"]).write_stdin(input).assert().code(1);
    let messages = String::from_utf8_lossy(&run.get_output().stderr).into_owned();
    run.stdout("\nthe \n\nhouse \n");
    assert!(messages.contains("line 1") && messages.contains("line 3"), "{messages}");
}

#[test]
fn an_export_for_one_text_holds_only_its_phrases() {
    let sandbox = create_imported_model();
    sandbox.write("text", "maison la\n");
    sandbox.run(&["export", "model", "--phrases-of", "text", "-o", "part"]);
    let table = sandbox.read("part/phrase-table");
    let mut sources = Vec::from_iter(table.lines().filter_map(|line| line.split(" ||| ").next()));
    sources.sort_unstable();
    assert_eq!(sources, ["la", "maison", "maison"]);
}

#[test]
fn an_export_keeps_an_edited_ini_and_words_that_look_escaped_apart() {
    let sandbox = create_moses_model();
    let phrases = "[Rires] ||| [Laughs] ||| 1 1\nun ||| a|b ||| 1 1\nun ||| a&#124;b ||| 1 0.5\n";
    sandbox.write("phrases", format!(" ||| x\n{phrases}"));
    sandbox.run(&["import", "moses.ini", "-o", "model"]);
    sandbox.run(&["export", "model", "-o", "text"]);
    let table = sandbox.read("text/phrase-table");
    assert!(table.contains(" a&#124;b ") && table.contains(" a&amp;#124;b "), "{table}");
    sandbox.write("text/moses.ini", "tuned by hand");
    sandbox.run(&["export", "model", "-o", "text"]);
    assert_eq!(sandbox.read("text/earlier-moses.ini"), "tuned by hand");
}

#[test]
fn scores_that_overflow_are_an_error() {
    let sandbox = create_moses_model();
    sandbox.write("input", "la la la\n");
    sandbox.write("lm.arpa", ARPA.replace("-2\tthe", "-3e38\tthe"));
    sandbox.assert_fails(&["-f", "moses.ini", "-i", "input"], &["line 1", "not finite"]);
}

#[test]
fn malformed_files_are_named_with_their_line() {
    let sandbox = create_moses_model();
    sandbox.write("phrases", PHRASES.replace("0.25 0.5", "0.25 half"));
    sandbox.assert_fails(&["import", "moses.ini", "-o", "model"], &["phrases, line 3", "half"]);
    sandbox.write("phrases", PHRASES);
    sandbox.write("lm.arpa", ARPA.replace("-2\tthe", "two\tthe"));
    sandbox.assert_fails(&["-f", "moses.ini"], &["lm.arpa, line 9", "two"]);
    assert!(!sandbox.path("model").exists());
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_model_gives_moses_output() {
    let directory = get_shared_path("moses-reference");
    let read_file = |name| std::fs::read_to_string(format!("{directory}/{name}")).unwrap();
    let run = |flags: &[&str]| {
        let mut command = Sandbox::new().command(&[&["-f", "moses.ini"], flags].concat());
        String::from_utf8(
            command.current_dir(&directory).assert().success().get_output().stdout.clone(),
        )
        .unwrap()
    };
    assert_eq!(run(&["-show-weights"]), read_file("show-weights.txt"));
    let (actual, expected) = (run(&["-s", "2000", "-i", "short.fr"]), read_file("short.out"));
    assert!(
        actual
            .lines()
            .zip(expected.lines())
            .filter(|(actual, expected)| actual == expected)
            .count()
            >= 99
    );
}
