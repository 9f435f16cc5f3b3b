//! The expected values are those of transformers 5.17 for the same models and sentences.

use std::path::Path;

use polyseme_probe::{NeuralModel, PromptOptions, Result, SourceSentence, States};

use crate::{assert_close, assert_fails, parse_examples, tiny_models};

pub const FRENCH: PromptOptions =
    PromptOptions { source_language: "en", target_language: "fr", prefix: None };
/// The labelled word has several tokens, and follows a two-byte character.
pub const SENTENCE: &str = "a\t2\tthe café bankers sat by the river\n";

pub fn open_tiny_model(write_model: impl Fn(&Path), options: PromptOptions) -> Result<NeuralModel> {
    let directory = tempfile::tempdir().unwrap();
    write_model(directory.path());
    NeuralModel::open(directory.path().to_str().unwrap(), options, &|_| {})
}

pub fn extract_sentence_states(model: &NeuralModel) -> States {
    model.extract_states(&[(&parse_examples(SENTENCE)[0]).into()], &|_| {}).unwrap()
}

/// Checks each layer's first and last value, and the translation, for the one example of `line`.
/// Then checks that sharing batches with sentences of other lengths changes neither.
fn assert_matches_transformers(
    model: &NeuralModel,
    line: &str,
    expected_values: &[f32],
    translation: &str,
) {
    let format_filler_example =
        |length: usize| format!("b\t0\t{}\n", "the ".repeat(length % 9 + 1));
    let batch = parse_examples(
        &((0..7).map(format_filler_example).collect::<String>() + line + &format_filler_example(3)),
    );
    let batch: Vec<SourceSentence> = batch.iter().map(SourceSentence::from).collect();
    let [single, batched] =
        [&batch[7..8], &batch].map(|sources| model.extract_states(sources, &|_| {}).unwrap());
    let rows = single.layers.iter().map(|layer| layer.states.row(0));
    assert_close(
        &Vec::from_iter(rows.flat_map(|row| [row[0], row[row.len() - 1]])),
        expected_values,
        1e-3,
    );
    for (single, batched) in single.layers.iter().zip(&batched.layers) {
        assert_close(single.states.row(0), batched.states.row(7), 1e-3);
    }
    assert_eq!(model.translate(&batch[7..8], &|_| {}).unwrap(), [translation]);
    assert_eq!(model.translate(&batch, &|_| {}).unwrap()[7], translation);
}

#[test]
fn marian_equals_transformers() {
    let model = open_tiny_model(tiny_models::write_marian, FRENCH).unwrap();
    let expected_values = [0.8026, 0.963, 0.645, 0.8521, 0.0414, 1.9034];
    assert_matches_transformers(
        &model,
        SENTENCE,
        &expected_values,
        &format!("ban{}", "l".repeat(57)),
    );
}

#[test]
fn gated_t5_equals_transformers() {
    let expected_values = [0.1957, -0.0569, -1.0338, -0.4629, -0.4352, -0.5454];
    for write_model in [tiny_models::write_t5, tiny_models::write_t5_with_json] {
        let model = open_tiny_model(write_model, FRENCH).unwrap();
        assert_matches_transformers(
            &model,
            SENTENCE,
            &expected_values,
            &format!("{}djvvvvv", "v".repeat(63)),
        );
    }
}

#[test]
fn m2m100_equals_transformers() {
    let model = open_tiny_model(tiny_models::write_m2m100, FRENCH).unwrap();
    assert_matches_transformers(
        &model,
        SENTENCE,
        &[0.4668, 1.7344, -0.8441, 0.5675, 0.4472, -0.2141],
        &"r".repeat(10),
    );
}

#[test]
fn nllb_equals_transformers() {
    let own_codes =
        PromptOptions { source_language: "eng_Latn", target_language: "fra_Latn", prefix: None };
    for options in [FRENCH, own_codes] {
        let model = open_tiny_model(tiny_models::write_nllb, options).unwrap();
        assert_matches_transformers(
            &model,
            SENTENCE,
            &[-0.167, 0.9181, -0.0836, -0.4084, 0.9926, -0.659],
            &"c".repeat(59),
        );
    }
    for (target_language, expected) in
        [("zh", "matches zho_Hans and zho_Hant"), ("yo", "no token for the language `yo`")]
    {
        let options = PromptOptions { target_language, ..FRENCH };
        assert_fails(open_tiny_model(tiny_models::write_nllb, options), expected);
    }
}

#[test]
fn gated_activations_equal_transformers() {
    for (activation, expected) in [
        ("gated-relu", [-0.4299, -0.176]),
        ("gated-silu", [-0.4544, -0.2814]),
        ("gated-mish", [-0.511, -0.3712]),
        ("gated-gelu_python", [-0.435, -0.2375]),
    ] {
        let write_model = |directory: &Path| {
            tiny_models::write_t5(directory);
            let path = directory.join("config.json");
            let config = std::fs::read_to_string(&path).unwrap();
            std::fs::write(path, config.replace("gated-gelu", activation)).unwrap();
        };
        let states = extract_sentence_states(&open_tiny_model(write_model, FRENCH).unwrap());
        assert_close(&states.layers[2].states.row(0)[..2], &expected, 1e-3);
    }
}

#[test]
#[ignore = "needs a download of google-t5/t5-small"]
fn t5_small_equals_transformers() {
    let model = NeuralModel::open("google-t5/t5-small", FRENCH, &|_| {}).unwrap();
    let line = "a\t3\tThe café 's riverbanks were flooded last night , and nobody was hurt .\n";
    let expected_values = [
        -11.8333, 10.5208, -1.2257, 11.7083, 5.5381, 1.606, -7.7414, 2.7829, -7.2039, 8.5862,
        -67.2484, 9.2281, -0.0785, -0.0259,
    ];
    let french = "Les rives du café ont été inondées hier soir et personne n'a été blessé.";
    assert_matches_transformers(&model, line, &expected_values, french);
}

#[test]
fn many_batches_keep_their_order_on_any_number_of_threads() {
    let model = open_tiny_model(tiny_models::write_t5, FRENCH).unwrap();
    let examples = parse_examples(&format!("{SENTENCE}b\t1\ta bank\n").repeat(100));
    let sources: Vec<SourceSentence> = examples.iter().map(SourceSentence::from).collect();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| model.extract_states(&sources, &|_| {}).unwrap())
    });
    assert_eq!(one, three);
    let last = &one.layers[2].states;
    (2..200).for_each(|row| assert_close(last.row(row), last.row(row % 2), 1e-4));
}

#[test]
fn invalid_inputs_and_checkpoints_are_reported() {
    let model = open_tiny_model(tiny_models::write_marian, FRENCH).unwrap();
    let long = parse_examples(&format!("{SENTENCE}a\t0\t{}", "the ".repeat(64)));
    let long: Vec<SourceSentence> = long.iter().map(SourceSentence::from).collect();
    assert_fails(
        model.extract_states(&long, &|_| {}),
        "line 2: the sentence has 65 subword tokens",
    );
    let blank = parse_examples("a\t1\tthe \u{a0} bank");
    assert_fails(model.extract_states(&[(&blank[0]).into()], &|_| {}), "drops the labelled word");

    assert_fails(
        open_tiny_model(tiny_models::write_t5, PromptOptions { target_language: "fi", ..FRENCH }),
        "no prefix for `en` to `fi`",
    );
    assert_fails(
        open_tiny_model(
            tiny_models::write_marian,
            PromptOptions { prefix: Some(">>fra<<"), ..FRENCH },
        ),
        "no language token",
    );
    assert_fails(open_tiny_model(|_| {}, FRENCH), "the directory has no config.json");
    let write_bert_config = |directory: &Path| {
        std::fs::write(directory.join("config.json"), r#"{"model_type": "bert"}"#).unwrap();
    };
    assert_fails(open_tiny_model(write_bert_config, FRENCH), "model_type is \"bert\"");
    let write_truncated_model = |directory: &Path| {
        tiny_models::write_t5(directory);
        let weights =
            std::fs::File::options().write(true).open(directory.join("model.safetensors"));
        weights.unwrap().set_len(9000).unwrap();
    };
    assert_fails(open_tiny_model(write_truncated_model, FRENCH), "cannot read the weights");
}
