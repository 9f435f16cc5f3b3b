//! Random contents, written in each text format, read back unchanged. The formats of language
//! models and phrase tables have such tests in their own crates.

use std::io::{Cursor, Write};

use fastrand::Rng;
use flate2::write::GzEncoder;
use polyseme::Model;
use polyseme::input::{InputFormat, SourceOptions};
use polyseme::model::Sense;
use polyseme::preprocessing::{Markup, MarkupMode};
use polyseme_text::{
    Lines, Link, PairOptions, Pairs, format_links, lexical_sample, parse_links, split_words,
};

use crate::fixtures::create_imported_model;

const ROUND_COUNT: u64 = 50;
const PIECES: [&str; 14] =
    ["a", "Z", "é", "中", "7", "&", "<s>", "'", "%", "\\", "#", "-", "\u{2028}", "\u{85}"];

/// Starts and ends with a letter, as readers trim their cells.
fn generate_word(rng: &mut Rng) -> String {
    let middle = String::from_iter((0..rng.usize(..4)).map(|_| rng.choice(PIECES).unwrap()));
    format!("w{middle}{}", rng.lowercase())
}

fn generate_sentence(rng: &mut Rng) -> String {
    Vec::from_iter((0..rng.usize(1..8)).map(|_| generate_word(rng))).join(" ")
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// The text with a random encoding, line ending and compression.
fn encode_randomly(rng: &mut Rng, text: &str) -> Lines {
    let text = if rng.bool() { text.trim_end_matches('\n') } else { text };
    let text = text.replace('\n', if rng.bool() { "\r\n" } else { "\n" });
    let marked = format!("\u{feff}{text}");
    let mut bytes = match rng.u8(..4) {
        0 => text.into_bytes(),
        1 => marked.into_bytes(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    };
    if rng.bool() {
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&bytes).unwrap();
        bytes = gzip.finish().unwrap();
    }
    Lines::new("file", Cursor::new(bytes)).unwrap()
}

#[test]
fn corpora_round_trip() {
    let layouts: [fn(&str, &str) -> String; 3] = [
        |source, target| format!("{source}\t{target}\n"),
        |source, target| format!("{source} ||| {target}\n"),
        |source, target| {
            let side = |code, text| format!("<tuv xml:lang='{code}'><seg>{text}</seg></tuv>");
            format!(
                "<tu>{}{}</tu>\n",
                side("fr", escape_xml(source)),
                side("en", escape_xml(target))
            )
        },
    ];
    let rng = &mut Rng::with_seed(0);
    for _ in 0..ROUND_COUNT {
        let sides = [(); 2].map(|()| Vec::from_iter((0..5).map(|_| generate_sentence(rng))));
        for layout in layouts {
            let rows = sides[0].iter().zip(&sides[1]);
            let mut text = String::from_iter(rows.map(|(source, target)| layout(source, target)));
            if text.starts_with("<tu>") {
                text = format!("<tmx><header srclang='fr'/><body>\n{text}</body></tmx>\n");
            }
            let pairs = Pairs::read(encode_randomly(rng, &text), &PairOptions::default()).unwrap();
            for (read, written) in pairs.sides.iter().zip(&sides) {
                assert_eq!(&Vec::from_iter(read.lines().map(str::trim)), written, "{text}");
            }
        }
    }
}

#[test]
fn links_round_trip() {
    let rng = &mut Rng::with_seed(1);
    for count in 0..ROUND_COUNT {
        let link = |_| Link { source: rng.u16(..300), target: rng.u16(..9) };
        let mut links = Vec::from_iter((0..count).map(link));
        let (mut text, mut read) = (String::new(), Vec::new());
        format_links(links.iter().copied(), &mut text);
        parse_links(&text, 300, 9, &mut read).unwrap();
        links.sort();
        links.dedup();
        assert_eq!(read, links);
    }
}

#[test]
fn lexical_samples_round_trip() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..ROUND_COUNT {
        let (lemma, sense, text) = (generate_word(rng), generate_word(rng), generate_sentence(rng));
        let index = rng.usize(..split_words(&text).count());
        let file = format!("{lemma}\t{sense}\t{index}\t{text}\n");
        let [read] = &lexical_sample::parse(encode_randomly(rng, &file)).unwrap()[..] else {
            panic!()
        };
        assert_eq!((&read.word, &read.sense, &read.sentence), (&lemma, &sense, &text));
        assert_eq!(text.get(read.span()), split_words(&text).nth(index));
    }
}

#[test]
fn annotated_text_round_trips() {
    let sandbox = create_imported_model();
    let translator = Model::open(sandbox.path("model")).unwrap().translator(Sense::None).unwrap();
    let rng = &mut Rng::with_seed(3);
    for count in 1..=ROUND_COUNT {
        let tokens = Vec::from_iter((0..count).map(|_| [(); 3].map(|()| generate_word(rng))));
        let tagged = String::from_iter(tokens.iter().map(|token| token.join("|") + " "));
        let conllu = String::from_iter((1..).zip(&tokens).map(|(id, [form, tag, lemma])| {
            format!("{id}\t{form}\t{lemma}\t{tag}\t_\t_\t0\troot\t_\t_\n")
        }));
        for (format, text) in [(InputFormat::Tagged, tagged), (InputFormat::Conllu, conllu)] {
            let options = SourceOptions { format: Some(format), ..SourceOptions::default() };
            let preprocessor = translator.preprocessor();
            let mut reader =
                preprocessor.read_sentences(encode_randomly(rng, &text), &options).unwrap();
            let encoded = preprocessor
                .encode_sentence(&reader.next().unwrap().unwrap(), &MarkupMode::Ignore.into());
            let sentence = encoded.unwrap().input.sentence;
            let read = sentence.words.into_iter().zip(sentence.annotations);
            let read = read.map(|(form, annotation)| {
                [form, annotation.tag.unwrap(), annotation.lemma.unwrap()]
            });
            assert_eq!(Vec::from_iter(read), tokens);
        }
    }
}

#[test]
fn markup_round_trips() {
    let rng = &mut Rng::with_seed(4);
    let generate_text = |rng: &mut Rng| generate_sentence(rng).replace(['<', '>'], "");
    for _ in 0..ROUND_COUNT {
        let [before, marked, after, translation] = [(); 4].map(|()| generate_text(rng));
        let line = format!("{before} <n translation=\"{translation}\">{marked}</n> {after}");
        let split = |text: &str| split_words(text).map(str::to_owned).collect();
        let input = Markup::from(MarkupMode::Exclusive).parse(&line, split).unwrap();
        let (read, forced) = (&input.sentence.words, &input.forced[0]);
        assert_eq!(read.join(" "), format!("{before} {marked} {after}"));
        assert_eq!(read[forced.source.clone()].join(" "), marked);
        assert_eq!(forced.words.join(" "), translation);
    }
}

#[test]
fn weights_round_trip_through_an_ini() {
    let (sandbox, rng) = (create_imported_model(), &mut Rng::with_seed(5));
    let open = |name| Model::open(sandbox.path(name)).unwrap();
    for _ in 0..5 {
        let mut model = open("model");
        let translator = model.translator(Sense::None).unwrap();
        let mut weights = translator.decoder().weights().to_vec();
        for feature in translator.decoder().features().iter().filter(|feature| feature.tunable) {
            weights[feature.range.clone()]
                .fill_with(|| (rng.f32() - 0.5) * 10f32.powi(rng.i32(-6..3)));
        }
        model.store_weights("none", &translator.with_weights(weights.clone()).unwrap()).unwrap();
        sandbox.run(&["export", "model", "-o", "text"]);
        sandbox
            .command(&["import", "moses.ini", "-o", "../copy"])
            .current_dir(sandbox.path("text"))
            .assert()
            .success();
        assert_eq!(open("copy").translator(Sense::None).unwrap().decoder().weights(), weights);
    }
}
