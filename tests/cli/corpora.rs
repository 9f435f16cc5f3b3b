//! `train` reads the requested languages and columns of a corpus, or fails.

use std::io::Write;

use flate2::write::GzEncoder;

use crate::support::Sandbox;

const TRAIN: [&str; 5] = ["train", "-o", "model", "--classifier", "none"];

/// Trains on `corpus` with the space-separated `options`, and translates `input`.
fn train_and_translate(corpus: &str, options: &str, input: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("corpus", corpus);
    let options = Vec::from_iter(options.split_whitespace());
    sandbox.run(&[&TRAIN[..], &["corpus"], &options].concat());
    sandbox.pipe(&["translate", "model"], input).trim_end().into()
}

fn assert_training_fails(corpus: impl AsRef<[u8]>, options: &[&str], expected: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("corpus", corpus);
    sandbox.assert_fails(&[&TRAIN[..], &["corpus"], options].concat(), expected);
    assert!(!sandbox.path("model").exists());
}

fn create_tmx(variants: &[(&str, &str)]) -> String {
    let variants =
        variants.iter().map(|(tag, text)| format!("<tuv xml:lang='{tag}'><seg>{text}</seg></tuv>"));
    format!(
        "<tmx><header srclang='en'/><body><tu>{}</tu></body></tmx>",
        String::from_iter(variants)
    )
}

#[test]
fn a_three_letter_code_sets_the_direction() {
    let corpus = "en\thau\nwater\truwa\nmarket\tkasuwa\n";
    assert_eq!(train_and_translate(corpus, "--src-lang hau --tgt-lang en", "kasuwa"), "market");
}

#[test]
fn a_region_selects_its_column_or_variant() {
    let table = "en\tzh-CN\tzh-TW\nmouse\t鼠标\t滑鼠\n";
    assert_eq!(train_and_translate(table, "--src-lang en --tgt-lang zh_TW", "mouse"), "滑鼠");
    let tmx = create_tmx(&[("en", "screen"), ("pt-PT", "ecrã"), ("pt-BR", "tela")]);
    assert_eq!(train_and_translate(&tmx, "--tgt-lang pt-BR", "screen"), "tela");
    assert_training_fails(&tmx, &["--tgt-lang", "pt"], &["pt-PT, pt-BR"]);
    assert_training_fails(table, &["--tgt-lang", "ja"], &["`ja`", "en, zh-CN, zh-TW"]);
}

#[test]
fn a_domain_column_is_not_trained_on() {
    let corpus = "travel\ta ticket\tein Ticket\nfood\ta bread\tein Brot\n";
    assert_training_fails(corpus, &[], &["text columns [1, 2, 3]"]);
    assert_eq!(train_and_translate(corpus, "--columns 2,3", "a bread"), "ein Brot");
}

#[test]
fn a_tab_inside_a_sentence_is_reported() {
    let corpus = "good day\tguten Tag\tmail\ngood\tnight\tgute Nacht\tchat\nhello\thallo\tchat\n";
    assert_training_fails(corpus, &[], &["corpus, line 2", "4 columns"]);
}

#[test]
fn valid_tmx_is_read_with_its_line_breaks() {
    let tmx = create_tmx(&[
        ("en", "good<ph type='lb'/>night"),
        ("x-draft", "??"),
        ("de", "gute<ph>&lt;br/></ph>Nacht"),
    ]);
    assert_eq!(train_and_translate(&format!("<!-- note -->{tmx}"), "", "good night"), "gute Nacht");
}

#[test]
fn spreadsheet_exports_are_read() {
    for corpus in [
        "en\tde\r\n\"good\nnight\"\t\"gute\nNacht\"\r\n",
        "en,de\r\n\"good\nnight\",gute Nacht\r\n",
        "de;en\r\ngute Nacht;\"good night\"\r\n",
    ] {
        assert_eq!(train_and_translate(corpus, "--src-lang en", "good night"), "gute Nacht");
    }
}

#[test]
fn an_archive_is_rejected() {
    let mut tar = vec![0; 512];
    tar[..6].copy_from_slice(b"a.text");
    tar[257..262].copy_from_slice(b"ustar");
    tar.extend(b"good night\n");
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&tar).unwrap();
    // The second argument makes the archive both sides of a two-file corpus.
    assert_training_fails(gzip.finish().unwrap(), &["corpus"], &["not text", "archive"]);
    assert_training_fails(b"PK\x03\x04\x14\0\xff\n", &[], &["not text", "archive"]);
}
