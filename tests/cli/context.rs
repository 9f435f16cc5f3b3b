//! The sense model's accuracy and BLEU gain on real text.

use polyseme::Model;
use polyseme::model::Sense;
use polyseme_decoder::{SenseScores, Span};
use polyseme_phrase_table::DEFAULT_MAX_PHRASE_LEN;
use polyseme_psd::{Instance, Labeler, NetworkModel};
use polyseme_text::{Bitext, Lines, Sentence, parse_links, split_words};

use crate::support::{Sandbox, get_shared_path};

/// One pair in this many is held out of all training.
const HELD_OUT_INTERVAL: usize = 100;
/// A more frequent phrase counts as if it had this many instances, so that commas do not dominate.
const MAX_INSTANCES: f64 = 20_000.0;

#[test]
#[ignore = "needs ../shared"]
fn context_improves_accuracy_and_untuned_bleu() {
    let sandbox = Sandbox::new();
    let sides = ["fr", "en", "align"].map(|side| {
        let lines =
            Lines::read_all(get_shared_path(&format!("europarl-200k/train.{side}.xz"))).unwrap();
        let training_lines = lines.chunks(HELD_OUT_INTERVAL).flat_map(|chunk| &chunk[1..]);
        sandbox.write(side, training_lines.flat_map(|line| [line, "\n"]).collect::<String>());
        lines
    });
    let flags = ["--tokenized", "--alignment", "align", "--classifier", "none", "-o", "model"];
    sandbox.run(&[&["train", "fr", "en"][..], &flags].concat());

    let mut model = Model::open(sandbox.path("model")).unwrap();
    let pair_count = sides[0].len();
    let training_bitext =
        build_bitext(&sides, (0..pair_count).filter(|line| line % HELD_OUT_INTERVAL != 0));
    let labeler =
        Labeler::new(&model.models().tables[0].table, &training_bitext, DEFAULT_MAX_PHRASE_LEN);
    let sense_model = NetworkModel::train(&labeler, &[], &|_| ()).unwrap().quantize();
    sense_model.save(sandbox.path("model/senses")).unwrap();
    model.config.sense_model = Some("senses".into());
    model.config.write(model.directory()).unwrap();
    let model = Model::open(model.directory()).unwrap();

    let (by_frequency, in_context) = compute_accuracies(
        &model,
        &build_bitext(&sides, (0..pair_count).step_by(HELD_OUT_INTERVAL)),
    );
    println!("accuracy: {by_frequency:.2} by frequency, {in_context:.2} in context");
    assert!(in_context >= by_frequency + 3.0);

    let [input, reference] =
        ["fr", "en"].map(|side| get_shared_path(&format!("europarl-200k/test.{side}")));
    let [baseline, wsd, psd, joint] = ["none", "wsd", "psd", "joint"].map(|sense| {
        sandbox.write("out", sandbox.run(&["translate", "model", &input, "--sense", sense]));
        let flags = ["--metrics", "bleu", "--tokenize", "none", "--format", "json"];
        let scores = sandbox.run(&[&["eval", "out", &reference][..], &flags].concat());
        let bleu = serde_json::from_str::<serde_json::Value>(&scores).unwrap()["bleu"].as_f64();
        println!("untuned BLEU with {sense}: {bleu:.2?}");
        bleu.unwrap()
    });
    assert!(baseline >= 27.0 && wsd >= baseline && psd.min(joint) >= baseline + 0.8);
}

fn build_bitext(
    [source, target, links]: &[Vec<String>; 3],
    lines: impl Iterator<Item = usize>,
) -> Bitext {
    let (mut bitext, mut parsed) = (Bitext::default(), Vec::new());
    for line in lines {
        let (source, target) = (split_words(&source[line]), split_words(&target[line]));
        let (source, target) = (Vec::from_iter(source), Vec::from_iter(target));
        parse_links(&links[line], source.len(), target.len(), &mut parsed).unwrap();
        bitext.source.push(source);
        bitext.target.push(target);
        bitext.alignments.push(parsed.iter().copied());
    }
    bitext
}

/// The percentages of correct predictions by frequency and in context, over the phrase occurrences that have
/// several candidates and at least one correct one.
fn compute_accuracies(model: &Model, bitext: &Bitext) -> (f64, f64) {
    let table = &*model.models().tables[0].table;
    let labeler = Labeler::new(table, bitext, DEFAULT_MAX_PHRASE_LEN);
    let scorer = model.scorer(Sense::Psd).unwrap().unwrap();
    let (mut total, mut by_frequency, mut in_context) = (0.0, 0.0, 0.0);
    for (index, ids) in bitext.source.sentences.iter().enumerate() {
        let words = ids.iter().map(|&id| bitext.source.vocab.word(id).to_owned());
        let (sentence, mut instances) = (Sentence::new(words.collect()), Vec::new());
        let collect_instance = |instance: Instance| {
            if instance.candidates.len() > 1 && !instance.correct_indices.is_empty() {
                instances.push((
                    instance.span,
                    instance.candidates.clone(),
                    instance.correct_indices.to_vec(),
                ));
            }
        };
        labeler.for_each_instance(&labeler.encode_pair(index), collect_instance).unwrap();
        let spans = instances.iter().map(|(range, candidates, _)| Span {
            range: range.clone(),
            candidates,
            table,
        });
        let spans: Vec<_> = spans.collect();
        let mut scores = SenseScores::new(&scorer.features(), sentence.words.len(), &spans);
        scorer.score(&sentence, &spans, &mut scores).unwrap();
        for (span, (_, candidates, correct)) in instances.iter().enumerate() {
            let get_score = |&candidate: &usize| scores.candidate(span, candidate)[0];
            let best = (0..candidates.len())
                .max_by(|left, right| get_score(left).total_cmp(&get_score(right)));
            let weight = (MAX_INSTANCES / f64::from(candidates.source_count().unwrap())).min(1.0);
            total += weight;
            // A table lists the most frequent translation first.
            by_frequency += weight * f64::from(correct.contains(&0));
            in_context += weight * f64::from(correct.contains(&best.unwrap()));
        }
    }
    (100.0 * by_frequency / total, 100.0 * in_context / total)
}
