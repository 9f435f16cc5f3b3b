use serde_json::Value;

use crate::support::{Sandbox, get_shared_path};

const HTML_MARKUP: &str = "</script><img/src=x>&amp;";

/// A `.npy` file of states with two values each.
fn create_npy(rows: &[[f32; 2]]) -> Vec<u8> {
    let header =
        format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, 2), }}\n", rows.len());
    let mut bytes =
        [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes()].concat();
    bytes.extend(rows.as_flattened().iter().flat_map(|value| value.to_le_bytes()));
    bytes
}

/// Twelve examples of two senses that the states separate. One is mistranslated.
fn create_bank_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let pair = format!("river\t1\tthe bank {HTML_MARKUP}\nmoney\t1\ta bank lends\n");
    sandbox.write("bank.tsv", pair.repeat(6));
    let states = Vec::from_iter((0..12).map(|row| [(row % 2 * 20) as f32, (row / 2) as f32]));
    sandbox.write("toy.npy", create_npy(&states));
    sandbox
        .write("toy.fr", "la banque\nune banque\n".to_owned() + &"la rive\nune banque\n".repeat(5));
    sandbox.write("fr.tsv", "river\trive, berge\nmoney\tbanque\n");
    sandbox
}

const PROBE_ARGUMENTS: [&str; 7] = [
    "probe",
    "bank.tsv",
    "--states=toy=toy.npy",
    "--system=toy=toy.fr",
    "--accepted=fr.tsv",
    "-o",
    "out",
];

fn read_results(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("out/results.json")).unwrap()
}

#[test]
fn states_and_translations_go_through_all_three_experiments() {
    let sandbox = create_bank_sandbox();
    assert!(sandbox.run(&PROBE_ARGUMENTS).contains("91.7"));
    let results = read_results(&sandbox);
    let layer = &results["words"][0]["encoders"][0]["layers"][0];
    assert_eq!(layer["all"]["full_space"]["dunn"], 4.0);
    assert_eq!(layer["correctly_translated"]["examples"], 11);
    assert_eq!(layer["svm"]["split"], 1.0);
    assert_eq!(results["translation"][0]["groups"]["bank"]["senses"]["river"]["wrong"], 1);
    let plot = sandbox.read("out/plots/bank_toy_last.svg");
    assert_eq!((plot.matches("<title>").count(), plot.contains(HTML_MARKUP)), (12, false));

    let page = sandbox.read("out/report.html");
    sandbox.run(&[&PROBE_ARGUMENTS[..], &["--threads=1"]].concat());
    assert_eq!(sandbox.read("out/report.html"), page);
}

#[test]
fn a_word_with_one_sense_is_plotted_and_explained() {
    let sandbox = create_bank_sandbox();
    sandbox.write("bank.tsv", "river\t0\tbank\n".repeat(12));
    let run = sandbox.command(&PROBE_ARGUMENTS).assert().success();
    assert!(String::from_utf8_lossy(&run.get_output().stderr).contains("bank: only one sense"));
    assert_eq!(read_results(&sandbox)["words"][0]["encoders"][0]["layers"][0]["svm"], Value::Null);
    assert!(!sandbox.read("out/report.html").contains("NaN"));
}

#[test]
fn invalid_inputs_are_reported_and_no_report_is_written() {
    for (file, contents, expected) in [
        ("bank.tsv", b"river\t2\tthe bank".to_vec(), "line 1: token index 2 is past the end"),
        (
            "toy.npy",
            create_npy(&[[0.0; 2]; 11]),
            "shape [11, 2], but there are 12 labelled examples",
        ),
        ("toy.fr", b"la rive".to_vec(), "has 1 lines, but there are 12 source sentences"),
    ] {
        let sandbox = create_bank_sandbox();
        sandbox.write(file, contents);
        sandbox.assert_fails(&PROBE_ARGUMENTS, &[file, expected]);
        assert!(!sandbox.path("out/report.html").exists());
    }
    create_bank_sandbox()
        .assert_fails(&["probe", "bank.tsv", "--states=toy.npy", "-o", "."], &["did not make"]);
}

#[test]
fn labels_in_points_tsv_stay_text_in_a_spreadsheet() {
    let labels_and_cells = [
        ("=2*3", "'=2*3"),
        ("\"open", "\"\"\"open\""),
        ("@home", "'@home"),
        ("-ing", "'-ing"),
        ("+1", "'+1"),
        ("'em", "''em"),
        ("007", "'007"),
        ("1.10", "'1.10"),
        ("3-4", "'3-4"),
        ("True", "'True"),
        ("12", "12"),
        ("bank%1:17:01::", "bank%1:17:01::"),
    ];
    let sandbox = create_bank_sandbox();
    let lines = labels_and_cells.map(|(label, _)| format!("=word\t{label}\t0\tbank\n"));
    sandbox.write("bank.tsv", lines.concat());
    sandbox.run(&["probe", "bank.tsv", "--states=@toy=toy.npy", "-o", "out"]);
    let table = sandbox.read("out/points.tsv");
    assert_eq!(table.lines().count(), 13);
    for (index, (row, (_, cell))) in table.lines().skip(1).zip(labels_and_cells).enumerate() {
        assert!(row.starts_with(&format!("'=word\t'@toy\tlast\t{index}\t{cell}\t\t")), "{row}");
    }
}

#[test]
fn a_report_replaces_neither_an_input_nor_an_unrelated_file() {
    let sandbox = create_bank_sandbox();
    sandbox.run(&PROBE_ARGUMENTS);
    sandbox.write("out/notes.txt", "notes");
    sandbox.run(&PROBE_ARGUMENTS);
    assert_eq!(sandbox.read("out/notes.txt"), "notes");

    let labels = sandbox.read("bank.tsv");
    sandbox.write("out/points.tsv", &labels);
    let arguments = ["probe", "out/points.tsv", "--states=toy.npy", "-o", "out"];
    sandbox.assert_fails(&arguments, &["points.tsv", "both an input and an output"]);
    assert_eq!(sandbox.read("out/points.tsv"), labels);
}

#[test]
fn errors_name_the_flag_that_resolves_them() {
    let sandbox = create_bank_sandbox();
    sandbox.write("config.json", r#"{"model_type": "bert"}"#);
    for (arguments, expected) in [
        (["--model=.", "--seed=1"], "pass them with --states"),
        (["--states=toy.npy", "--accepted=fr.tsv"], "add --system"),
        (["--states=toy.npy", "--states=toy.npy"], "toy.npy is given twice"),
    ] {
        sandbox.assert_fails(
            &[&["probe", "bank.tsv", "-o", "out"], &arguments[..]].concat(),
            &[expected],
        );
    }
}

#[test]
#[ignore = "needs ../shared and a download of google-t5/t5-small"]
fn t5_small_learns_the_senses_of_like_from_context() {
    let sandbox = Sandbox::new();
    sandbox.run(&[
        "probe",
        &get_shared_path("senses/semcor-like.tsv"),
        "--model=google-t5/t5-small",
        "-o",
        "out",
    ]);
    let word = &read_results(&sandbox)["words"][0];
    let get_accuracy = |layer: usize, labels: &str| {
        word["encoders"][0]["layers"][layer]["svm"][labels]["value"].as_f64().unwrap()
    };
    assert!(get_accuracy(6, "cross_validation") > get_accuracy(0, "cross_validation") + 0.15);
    assert!(get_accuracy(6, "shuffled") < word["majority_baseline"].as_f64().unwrap() + 0.1);
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_shows_a_points_sentence_as_text() {
    let sandbox = create_bank_sandbox();
    sandbox.run(&PROBE_ARGUMENTS);
    let script = r#"
        // The browser renders a plot one frame after it scrolls into view, which is too late here.
        document.querySelector(".plots").style.contentVisibility = "visible";
        const point = document.querySelector('circle[data-example="0"]');
        point.scrollIntoView({ block: "center" });
        const { x, y, width } = point.getBoundingClientRect();
        const getTooltipText = () => !tooltip.hidden && tooltip.textContent;
        const hover = (node) => node.dispatchEvent(new PointerEvent("pointerover", { bubbles: true }));
        hover(document.elementFromPoint(x + width / 2, y + width / 2));
        const hoverResults = [getTooltipText(), tooltip.querySelector("mark").textContent];
        hover(document.body);
        return [...hoverResults, getTooltipText(), document.images.length];"#;
    let expected = serde_json::json!([format!("riverthe bank {HTML_MARKUP}"), "bank", false, 0]);
    assert_eq!(
        crate::browser::evaluate_script(&sandbox, "out/report.html", 1200, script),
        expected
    );
}
