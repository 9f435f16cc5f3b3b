//! The inputs of the confidence model. Each is shifted and scaled to about the range -1 to 1.

use polyseme_decoder::{
    Decoder, Origin, Phrase, PreparedSentence, SearchRequest, Span, Translation,
};
use polyseme_text::is_lexical_token;

use super::agreement::Alternatives;
use crate::error::Result;
use crate::memory::get_recency_and_similarity;

/// The name and default coefficient of each input. The coefficients were fitted by simulated
/// post-editing of software translations in five languages.
pub const INPUTS: [(&str, f32); 20] = [
    ("bias", -0.06),
    ("probability", 0.96),
    ("table_scores", 0.61),
    ("length", 0.38),
    ("expansion", 0.63),
    ("squared_expansion", -0.67),
    ("agreement", -0.19),
    ("guess", -0.66),
    ("unknown", -2.16),
    ("unknown_name", 0.08),
    ("unknown_among_unknown", 1.99),
    ("memory", -0.46),
    ("memory_recency", 0.21),
    ("memory_similarity", 0.45),
    ("sentence_length", -0.40),
    ("sentence_brevity", 0.49),
    ("sentence_unknown", -0.05),
    ("sentence_fluency", 0.26),
    ("sentence_agreement", 1.44),
    ("brief_near_match", -1.76),
];
const MIN_LOG_PROBABILITY: f32 = -10.0;
/// The length of a number, code or punctuation mark, in characters.
const LITERAL_LENGTH: usize = 2;

pub type Inputs = [f32; INPUTS.len()];

pub struct PhraseInputs {
    /// The phrase's fraction of the source's characters.
    pub weight: f32,
    pub values: Inputs,
}

fn count_characters(words: &[String]) -> f32 {
    let count_word =
        |word: &String| if is_lexical_token(word) { word.chars().count() } else { LITERAL_LENGTH };
    words.iter().map(count_word).sum::<usize>() as f32
}

/// `similarity` is that of the nearest match in the translation memory, or 0.
pub fn collect_inputs(
    (decoder, request): (&Decoder, SearchRequest),
    sentence: &PreparedSentence,
    translation: &Translation,
    similarity: f32,
) -> Result<Vec<PhraseInputs>> {
    let words = &sentence.input().sentence.words;
    let (character_count, word_count) = (count_characters(words), words.len() as f32);
    let brevity = 2.0 / character_count.sqrt() - 0.5;
    let lm = decoder.models().language_models.first();
    let lm_feature = lm.and_then(|lm| decoder.features().get(&lm.name));
    let lm_score = lm_feature.map_or(0.0, |feature| translation.features[feature.range.start]);
    let fluency =
        (lm_score / (translation.words().count() + 1) as f32).max(2.0 * MIN_LOG_PROBABILITY);
    let unknown_count =
        sentence.list_oov_words().iter().filter(|word| is_lexical_token(word)).count();
    let unknown_fraction = unknown_count as f32 / word_count;
    let alternatives = Alternatives::search(decoder, sentence, request)?;
    let agreement = alternatives.compute_agreement(translation.words());

    let describe_phrase = |phrase: &Phrase, spans: &[Span]| {
        let source = &words[phrase.source.clone()];
        let (scores, [recency, memory_similarity]) = match phrase.origin {
            Origin::Table { span, candidate } => {
                (spans[span].candidates.get(candidate).scores(), [0.0; 2])
            }
            Origin::Adapted { option_index } => {
                let option = &sentence.adapted_options()[option_index];
                (&option.table_scores[..], get_recency_and_similarity(option))
            }
            Origin::Forced => (&[0.0][..], [0.0; 2]),
            Origin::OptionSource { .. } | Origin::Unknown => (&[][..], [0.0; 2]),
        };
        let score_per_word =
            scores.iter().sum::<f32>() / (source.len() * scores.len().max(1)) as f32;
        let expansion =
            ((count_characters(&phrase.words) + 1.0) / (count_characters(source) + 1.0)).ln();
        let unknown = f32::from(phrase.origin == Origin::Unknown && is_lexical_token(&source[0]));
        // In the order of `INPUTS`.
        let values = [
            1.0,
            scores.get(2).or(scores.last()).map_or(0.0, |score| score.exp()),
            score_per_word.max(MIN_LOG_PROBABILITY) / 2.0,
            (source.len() as f32).ln(),
            expansion,
            expansion * expansion,
            2.0 * alternatives.compute_agreement(phrase.words.iter().map(String::as_str)) - 1.5,
            f32::from(matches!(phrase.origin, Origin::OptionSource { .. })),
            unknown,
            unknown * f32::from(source[0].contains(char::is_uppercase)),
            unknown * unknown_fraction,
            f32::from(matches!(phrase.origin, Origin::Adapted { .. })),
            recency,
            memory_similarity,
            word_count.ln() / 2.0 - 1.0,
            brevity,
            unknown_fraction,
            (fluency + 5.0) / 2.0,
            2.0 * agreement - 1.5,
            brevity * similarity,
        ];
        PhraseInputs { weight: count_characters(source) / character_count, values }
    };
    Ok(sentence.with_spans(decoder.models(), |spans| {
        translation.phrases.iter().map(|phrase| describe_phrase(phrase, spans)).collect()
    })?)
}
