//! The weights of a trained model before tuning, where they differ from Moses' defaults.

use crate::model::{Config, NamedWeights};

/// The sum of the weights of the language models of words.
const WORD_MODEL_WEIGHT: f32 = 0.5;
const SUBWORD_WORD_MODEL_WEIGHT: f32 = 0.28;
/// The overlap features take over much of the phrase table's weight. These are near the mean of
/// the weights tuned on six small corpora's development sets, at about the L1 norm of Moses' defaults.
/// The guesses' own defaults also rank them before the search, so they are overridden here.
const SUBWORD_WEIGHTS: [(&str, &[f32]); 16] = [
    ("ClassLM0", &[0.2]),
    ("LexicalReordering0", &[0.45, 0.25, 0.3, 0.4, 0.3, 0.35]),
    ("PhrasePenalty0", &[0.1]),
    ("TranslationModel0", &[0.15, 0.05, 0.07, 0.08]),
    ("WordPenalty0", &[-1.2]),
    ("GuessDirect", &[0.25]),
    ("GuessInverse", &[0.05]),
    ("GuessParts", &[-0.1]),
    ("GuessCopiedLetters", &[0.1]),
    ("SenseFertility", &[0.1]),
    ("SenseInsertion", &[0.15]),
    ("SenseInnerOrder", &[0.1]),
    ("SenseOrder", &[0.35]),
    ("SensePhrase", &[0.15]),
    ("SenseUnit", &[0.25]),
    ("SenseWord", &[0.05]),
];

pub fn select_default_weights(config: &Config) -> NamedWeights {
    let word_models =
        Vec::from_iter(config.language_models.iter().filter(|model| model.classes.is_none()));
    let (others, total) = match (&config.lexicon, word_models.len()) {
        (Some(_), _) => (&SUBWORD_WEIGHTS[..], SUBWORD_WORD_MODEL_WEIGHT),
        (None, 1) => return NamedWeights::new(),
        (None, _) => (&[][..], WORD_MODEL_WEIGHT),
    };
    let weight = total / word_models.len() as f32;
    let weights = word_models.iter().map(|model| (model.name.clone(), vec![weight]));
    weights.chain(others.iter().map(|&(name, values)| (name.into(), values.into()))).collect()
}
