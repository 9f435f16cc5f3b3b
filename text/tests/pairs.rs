//! Reading parallel corpora from one file.

use std::io::Cursor;

use polyseme_text::{CorpusError, Lines, PairOptions, Pairs};

/// `languages` is `source>target`, where either may be empty.
fn create_options(languages: &str) -> PairOptions {
    let (source, target) = languages.split_once('>').unwrap_or_default();
    PairOptions { languages: [source, target].map(|tag| tag.parse().ok()), columns: None }
}

fn read_pairs(
    name: &str,
    bytes: impl Into<Vec<u8>>,
    options: &PairOptions,
) -> Result<Pairs, CorpusError> {
    Pairs::read(Lines::new(name, Cursor::new(bytes.into()))?, options)
}

/// Formats the languages and pairs as `fr>en un=one;deux=two`.
fn format_pairs(name: &str, text: &str, languages: &str) -> String {
    let pairs = read_pairs(name, text, &create_options(languages))
        .unwrap_or_else(|error| panic!("{error}: {text}"));
    let rows = pairs.sides[0].lines().zip(pairs.sides[1].lines());
    let rows =
        Vec::from_iter(rows.map(|(source, target)| format!("{}={}", source.trim(), target.trim())));
    let languages = pairs.languages.map(|language| language.map_or("?".into(), String::from));
    format!("{} {}", languages.join(">"), rows.join(";"))
}

#[track_caller]
fn assert_error(text: impl Into<Vec<u8>>, languages: &str, expected: &str) {
    let message = read_pairs("a", text, &create_options(languages)).err().unwrap().to_string();
    assert!(message.contains(expected), "{message}");
}

/// Each unit is `tag=segment` entries separated by `|`.
fn create_tmx(units: &[&str]) -> String {
    let format_variant = |entry: &str| {
        let (tag, segment) = entry.split_once('=').unwrap();
        format!("<tuv xml:lang='{tag}'><seg>{segment}</seg></tuv>")
    };
    let units = units
        .iter()
        .map(|unit| format!("<tu>{}</tu>", String::from_iter(unit.split('|').map(format_variant))));
    format!("<tmx><header srclang='*all*'/><body>{}</body></tmx>", String::from_iter(units))
}

const TMX: &str = r#"<?xml version="1.0"?>
<tmx version="1.4"><header srclang="fr-FR"/><body>
<tu><tuv xml:lang="EN"><seg>a <bpt i="1">&lt;b></bpt><hi>c</hi><ept i="1"/>at</seg></tuv>
<tuv xml:lang="fr-FR"><note>non</note><seg>un
chat</seg></tuv></tu>
<tu><tuv lang="fr"><seg>&#111;ui</seg></tuv><tuv lang="en"><seg><![CDATA[yes]]></seg></tuv></tu>
</body></tmx>"#;

#[test]
fn every_format_gives_the_same_pairs() {
    for (name, text, languages) in [
        ("a.fr-en.tsv", "un chat\ta cat\tCC-BY\noui\tyes\tCC-BY\n", ""),
        ("a.en-fr", "a cat ||| un chat\nyes|||oui", "fr>"),
        ("a", "id\tFrench\tEnglish\n1\tun chat\ta cat\n2\toui\tyes\n", ""),
        ("a", "de\ten\tfr\nKatze\ta cat\tun chat\nja\tyes\toui\n", "fr>en"),
        ("a", "target\tsource_text\na cat\tun chat\nyes\toui\n", "fr>en"),
        ("a", "source (English)\ttarget_fr\na cat\tun chat\nyes\toui\n", "fr>en"),
        ("a", "17\tun chat\t0.9\ta cat\n18\toui\t0.5\tyes\n", "fr>en"),
        ("a", "\"fr\"\t\"en\"\n\"un chat\"\t\"a cat\"\n\"oui\"\t\"yes\"\n", ""),
        ("a", "My pairs\n\nFR\tEN\nun chat\ta cat\noui\tyes\n", "und>und"),
        ("a", "fr\ten\tsource\turl\nun chat\ta cat\tMy notes\tweb\noui\tyes\tA book\tweb\n", ""),
        ("a", "fr,en\n\"un\r\nchat\",a cat\noui,\"yes\"\n", ""),
        ("a.csv", "sep=;\nfr;en\nun chat;a cat\noui;yes\n", ""),
        ("a", "\"un\nchat\"\t\"a\ncat\"\noui\tyes\n", "fr>en"),
        ("a", "id\tfr\ten\n1\t\"un\nchat\"\ta cat\n2\toui\tyes\n", ""),
    ] {
        assert_eq!(format_pairs(name, text, languages), "fr>en un chat=a cat;oui=yes", "{text}");
    }
    // A translation memory keeps its line breaks.
    let expected = format!("fr>en un{}chat=a cat;oui=yes", Pairs::LINE_BREAK);
    assert_eq!(format_pairs("a", TMX, ""), expected);
}

#[test]
fn a_pair_that_resembles_a_header_is_a_pair() {
    let text = "a cat\tun chat\nEU\tUE\nyes\toui";
    assert_eq!(format_pairs("a.en-fr", text, ""), "en>fr a cat=un chat;EU=UE;yes=oui");
    let text = "en\tfr\ta cat\tun chat\nen\tfr\tyes\toui\nen\tfr\tno\tnon";
    assert_eq!(format_pairs("a", text, "en>fr"), "en>fr a cat=un chat;yes=oui;no=non");
    for first_row in ["Go\tVa", "the\tles", "No\tNon", "Run\tCours"] {
        let expected = format!("?>? {};ok=ok", first_row.replace('\t', "="));
        assert_eq!(format_pairs("a", &format!("{first_row}\nok\tok"), ""), expected);
    }
}

#[test]
fn requested_languages_set_the_direction() {
    for (text, languages, expected) in [
        ("Hi.\t你好。", "zh>en", "zh>en 你好。=Hi."),
        ("Hi.\t你好。", "", "?>zh Hi.=你好。"),
        ("en\thau\nwater\truwa", "ha>eng", "ha>en ruwa=water"),
        ("English\tYoruba\nwater\tomi", "yor>", "yo>en omi=water"),
        ("es\thch\nagua\tha", "", "es>hch agua=ha"),
        ("Spanish\tWixarika\nagua\tha", "hch>es", "hch>es ha=agua"),
        ("en\tid\nwater\tair", "id>en", "id>en air=water"),
        (TMX, ">fr", "en>fr a cat=un\x0cchat;yes=oui"),
    ] {
        assert_eq!(format_pairs("a", text, languages), expected);
    }
}

#[test]
fn a_region_or_script_selects_its_variant() {
    let table = "en\tpt-PT\tpt_BR\tzh-Hans\tzh-Hant\nscreen\tecrã\ttela\t屏幕\t螢幕";
    let tmx = create_tmx(&["en=screen|pt-PT=ecrã|pt_BR=tela|zh-Hans=屏幕|zh-Hant=螢幕"]);
    for (text, selection) in
        [(table, "columns 1 (en) and 3 (pt_BR)"), (&tmx, "variants en and pt-BR")]
    {
        assert_eq!(format_pairs("a", text, "en-US>pt-BR"), "en-US>pt-BR screen=tela");
        assert_eq!(format_pairs("a", text, "pt-BR>pt-PT"), "pt-BR>pt-PT tela=ecrã");
        assert_eq!(format_pairs("a", text, "zh-TW>en"), "zh-TW>en 螢幕=screen");
        let pairs = read_pairs("a", text, &create_options("en>pt-BR")).unwrap();
        assert_eq!(pairs.selection.unwrap(), selection);
        assert_error(text, "en>pt", "language from [pt-PT, pt");
        assert_error(text, "en>", "pt-PT, pt");
        assert_error(text, "en>pt-AO", "no text in the language `pt-AO`; found [en, pt-PT");
    }
}

#[test]
fn tmx_variants_are_merged_only_if_no_unit_has_both() {
    let merged = create_tmx(&["fr=gris|en-GB=grey", "fr=pneu|en-US=tire"]);
    assert_eq!(format_pairs("a", &merged, ""), "fr>en gris=grey;pneu=tire");
    let distinct = create_tmx(&["en=tea|pt=chá", "en=screen|pt=ecrã|pt-BR=tela"]);
    assert_eq!(format_pairs("a", &distinct, "en>pt-BR"), "en>pt-BR tea=;screen=tela");
}

#[test]
fn tmx_codes_separate_words_only_where_the_original_did() {
    let unit = "en=<ph/>Save<ph>&lt;br/></ph>all<ph x='1'/>.|de=<bpt>&lt;b></bpt>A<ept>&lt;/b></ept>lle<ut>&lt;BR></ut>sichern";
    assert_eq!(format_pairs("a", &create_tmx(&[unit]), ""), "en>de Save all.=Alle sichern");
}

#[test]
fn tmx_may_have_a_prolog_private_tags_and_long_lines() {
    let tmx = create_tmx(&["x-test=~|en=yes|fr=oui"]);
    let text = format!("\n<!-- a\nb -->\n<!DOCTYPE tmx SYSTEM 'tmx14.dtd'>{tmx}");
    assert_eq!(format_pairs("a", &text, ""), "en>fr yes=oui");
    let unit = format!("en={0}|fr={0}", "word ".repeat(1000));
    let text = create_tmx(&vec![unit.as_str(); 1900]);
    assert!(text.len() > 19_000_000);
    assert_eq!(read_pairs("a", text, &create_options("")).unwrap().sides[1].len(), 1900);
    assert_eq!(
        format_pairs("a", "<!-- x --> yes\t<!-- x --> oui", ""),
        "?>? <!-- x --> yes=<!-- x --> oui"
    );
}

#[test]
fn spreadsheet_quoting_is_removed() {
    let text = "\"Oui\"\t\"Say \"\"yes\"\"\"\nnon\tno\n\"a\tb\"\tc\nd\te";
    assert_eq!(format_pairs("a", text, ""), "?>? \"Oui\"=Say \"yes\";non=no;a\tb=c;d=e");
    let text = "\"Oui, merci\",\"Yes, \"\"thanks\"\"\"\nnon,no";
    assert_eq!(format_pairs("a.csv", text, ""), "?>? Oui, merci=Yes, \"thanks\";non=no");
    let text = "Oui, merci;Yes, thanks\nNon, merci;No thanks";
    assert_eq!(format_pairs("a.csv", text, ""), "?>? Oui, merci=Yes, thanks;Non, merci=No thanks");
}

#[test]
fn quotation_marks_in_plain_tsv_are_text() {
    let cells = ["un mot", "\"un mot", "un mot\"", "\"un mot\"", "\"un\" mot", "\"", "un \"\" mot"];
    let rows =
        Vec::from_iter(cells.iter().flat_map(|source| cells.map(|target| [*source, target])));
    for first in &rows {
        for second in &rows {
            let expected = [["a b", "c d"], *first, *second];
            let text = expected.map(|row| row.join("\t")).join("\n");
            let pairs = read_pairs("a", text, &create_options("")).unwrap();
            let actual = pairs.sides[0].lines().zip(pairs.sides[1].lines()).map(<[_; 2]>::from);
            assert_eq!(Vec::from_iter(actual), expected);
        }
    }
}

#[test]
fn a_label_column_needs_explicit_columns() {
    let text = "chat\tsee you\tà plus\nlaw\tthe act\tla loi\n";
    assert_error(text, "", "text columns [1, 2, 3]");
    let rows = (0..20).map(|number| format!("user manual\tpage {number}\tfolio {number}\n"));
    assert_error(String::from_iter(rows), "", "text columns [1, 2, 3]");
    let options = PairOptions { columns: Some([2, 1]), ..PairOptions::default() };
    let pairs = read_pairs("a", text, &options).unwrap();
    assert_eq!(pairs.sides[0].lines().next(), Some("à plus"));
    assert_eq!(pairs.selection.unwrap(), "columns 3 and 2");
}

#[test]
fn an_optional_column_is_not_a_split_sentence() {
    let text = "un\tone\ndeux\ttwo\tchecked\n".repeat(3);
    assert_eq!(read_pairs("a", text, &create_options("")).unwrap().sides[0].len(), 6);
}

#[test]
fn errors_report_their_cause() {
    assert_error("un\tone\n\ndeux two\n", "", "a, line 3: there is no column 2");
    assert_error(
        "un chat\ta cat\n".repeat(300) + "un\tchat\ta cat\n",
        "",
        "line 301: this line has 3",
    );
    assert_error("un\tone\tA\nle\tchat\tthe cat\tB\nsix\tsix\tC", "", "line 2: this line has 4");
    assert_error("Yes, please.\nNo, thanks.\n", "", "not tab-separated");
    assert_error("fr\ten\nun\tone\n", "de>", "no text in the language `de`; found [fr, en]");
    assert_error(TMX, "de>en", "[en, fr-FR, fr]");
    assert_error(&TMX[..TMX.len() - 6], "", "truncated");
    assert_error(TMX.replace("</hi>", ""), "", "a, line 3: this is not well-formed");
    assert_error(b"<tmx>\n<body>caf\xe9</body></tmx>", "", "line 2: the text is not UTF-8");
}

#[test]
fn archives_and_binary_data_are_rejected() {
    let mut tar = b"corpus.tsv".to_vec();
    tar.resize(257, 0);
    tar.extend(b"ustar\0");
    tar.resize(512, 0);
    tar.extend(b"un\tone\n");
    assert_error(tar, "", "not text, but an archive");
    assert_error(b"PK\x03\x04\x14\0\n\xff", "", "not text, but an archive");
    assert_error(b"SQLite format 3\0\x10\0\0\0\0\0\0\0\n", "", "not text, but binary data");
}
