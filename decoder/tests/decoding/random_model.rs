//! Small random models, both as the decoder loads them and as plain data for the oracle.

use std::collections::HashMap;
use std::fmt::Write;
use std::io::Cursor;
use std::sync::Arc;

use fastrand::Rng;
use polyseme_decoder::{
    LanguageModelFeature, Models, ReorderingFeature, SenseFeatureKind, Sentence, TableFeature,
};
use polyseme_lm::LanguageModel;
use polyseme_text::Lines;

use crate::hash_extensions::{HashOptionSource, HashRescorer, HashScorer};

const SOURCE_WORDS: [&str; 4] = ["a", "b", "c", "unseen"];
/// The last word is OOV for every language model.
const TARGET_WORDS: [&str; 4] = ["x", "y", "z", "rare"];
const REORDERING_KINDS: [&str; 6] = [
    "wbe-msd-bidirectional-fe",
    "hier-mslr-bidirectional-fe",
    "hier-msd-forward-fe",
    "phrase-monotonicity-backward-fe",
    "hier-leftright-bidirectional-fe",
    "wbe-mslr-forward-fe",
];

/// Probabilities by source and target phrase.
pub type PhrasePairs = Vec<(String, String, Vec<f32>)>;
/// The log10 probability and back-off of each n-gram.
pub type Ngrams = HashMap<String, (f32, f32)>;

pub struct RandomModel {
    /// Without extensions.
    models: Models,
    pub tables: Vec<PhrasePairs>,
    pub reordering: Vec<(&'static str, PhrasePairs)>,
    /// Each model's n-grams, and whether it has an OOV feature.
    pub language_models: Vec<(Ngrams, bool)>,
    pub scorers: Vec<HashScorer>,
    pub option_sources: Vec<HashOptionSource>,
    pub rescorers: Vec<HashRescorer>,
}

fn generate_phrase(rng: &mut Rng, words: &[&str], max_length: usize) -> String {
    Vec::from_iter((0..rng.usize(1..=max_length)).map(|_| words[rng.usize(..words.len())]))
        .join(" ")
}

fn generate_probabilities(rng: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| 0.02 + rng.f32()).collect()
}

fn format_table(pairs: &PhrasePairs) -> Lines {
    let format_line = |(source, target, scores): &(_, _, Vec<f32>)| {
        format!(
            "{source} ||| {target} ||| {}\n",
            Vec::from_iter(scores.iter().map(f32::to_string)).join(" ")
        )
    };
    Lines::new("table", Cursor::new(String::from_iter(pairs.iter().map(format_line)))).unwrap()
}

/// A trigram model that holds both bigrams of each trigram.
fn generate_language_model(rng: &mut Rng) -> (Ngrams, LanguageModel) {
    let mut orders = vec![Vec::from(["<unk>", "<s>", "</s>", "x", "y", "z"].map(String::from))];
    for _ in 0..2 {
        let lower_order = orders.last().unwrap();
        let contexts =
            lower_order.iter().filter(|context| !context.ends_with("</s>") && *context != "<unk>");
        let higher_order = contexts
            .flat_map(|context| ["</s>", "x", "y", "z"].map(|word| format!("{context} {word}")));
        let has_suffix = |ngram: &String| {
            lower_order.iter().any(|suffix| suffix == ngram.split_once(' ').unwrap().1)
        };
        orders.push(higher_order.filter(has_suffix).filter(|_| rng.f32() < 0.7).collect());
    }
    let (mut ngrams, mut arpa) = (Ngrams::new(), String::from("\\data\\\n"));
    (1..).zip(&orders).for_each(|(order, order_ngrams)| {
        writeln!(arpa, "ngram {order}={}", order_ngrams.len()).unwrap()
    });
    for (order, order_ngrams) in (1..).zip(orders) {
        writeln!(arpa, "\n\\{order}-grams:").unwrap();
        for ngram in order_ngrams {
            let (score, backoff) =
                (-0.1 - rng.f32(), if order < 3 && rng.bool() { -rng.f32() } else { 0.0 });
            writeln!(
                arpa,
                "{score}\t{ngram}{}",
                if order < 3 { format!("\t{backoff}") } else { String::new() }
            )
            .unwrap();
            ngrams.insert(ngram, (score, backoff));
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, arpa + "\n\\end\\\n").unwrap();
    (ngrams, LanguageModel::open(&file).unwrap())
}

impl RandomModel {
    pub fn new(rng: &mut Rng) -> Self {
        let mut unique_pairs = std::collections::BTreeSet::new();
        let tables = Vec::from_iter((0..rng.usize(1..=2)).map(|_| {
            let pairs = (0..7).map(|_| {
                (
                    generate_phrase(rng, &SOURCE_WORDS[..3], 2),
                    generate_phrase(rng, &TARGET_WORDS, 3),
                    generate_probabilities(rng, 2),
                )
            });
            pairs
                .filter(|(source, target, _)| unique_pairs.insert((source.clone(), target.clone())))
                .collect::<PhrasePairs>()
        }));

        let (mut models, mut reordering, mut language_models) =
            (Models::default(), Vec::new(), Vec::new());
        for index in 0..rng.usize(0..=2) {
            let kind_name = REORDERING_KINDS[rng.usize(..REORDERING_KINDS.len())];
            let kind: polyseme_decoder::ReorderingKind = kind_name.parse().unwrap();
            let mut pairs =
                PhrasePairs::from_iter(unique_pairs.iter().cloned().map(|(source, target)| {
                    (source, target, generate_probabilities(rng, kind.score_count()))
                }));
            pairs.swap_remove(rng.usize(..pairs.len()));
            reordering.push((kind_name, pairs));
            models.reordering.push(ReorderingFeature {
                name: format!("Reordering{index}"),
                kind,
                default_scores: None,
            });
        }
        for (index, pairs) in tables.iter().enumerate() {
            let reordering_tables =
                reordering.iter().map(|(_, pairs)| format_table(pairs)).collect();
            let table = Arc::new(
                polyseme_phrase_table::import(format_table(pairs), reordering_tables, 0, None)
                    .unwrap(),
            );
            models.tables.push(TableFeature { name: format!("Table{index}"), table, limit: 0 });
        }
        for index in 0..rng.usize(1..=2) {
            let (ngrams, model) = generate_language_model(rng);
            let has_oov_feature = index == 1;
            language_models.push((ngrams, has_oov_feature));
            models.language_models.push(LanguageModelFeature {
                name: format!("LM{index}"),
                model: Arc::new(model),
                has_oov_feature,
                classes: None,
            });
        }
        let (scorers, option_sources, rescorers) = Default::default();
        Self { models, tables, reordering, language_models, scorers, option_sources, rescorers }
    }

    pub fn add_scorers(&mut self, rng: &mut Rng) {
        for id in 0..rng.usize(1..=2) {
            let mut kinds = vec![
                SenseFeatureKind::Jump,
                SenseFeatureKind::Candidate,
                SenseFeatureKind::Inversion,
            ];
            rng.shuffle(&mut kinds);
            kinds.truncate(rng.usize(1..=3));
            self.scorers.push(HashScorer { id, kinds });
        }
    }

    pub fn add_history_scorer(&mut self, _: &mut Rng) {
        self.scorers.push(HashScorer { id: 9, kinds: vec![SenseFeatureKind::TargetWord] });
    }

    pub fn add_option_sources(&mut self, rng: &mut Rng) {
        self.option_sources.extend((0..rng.usize(1..=2)).map(|id| HashOptionSource { id }));
    }

    pub fn add_rescorers(&mut self, rng: &mut Rng) {
        for id in 0..rng.usize(1..=2) {
            self.rescorers.push(HashRescorer { id, n_best_size: rng.usize(2..20) });
        }
    }

    pub fn build_models(&self) -> Models {
        let mut models = self.models.clone();
        for scorer in &self.scorers {
            models.extensions.scorers.push(Arc::new(scorer.clone()));
        }
        for source in &self.option_sources {
            models.extensions.option_sources.push(Arc::new(source.clone()));
        }
        for rescorer in &self.rescorers {
            models.extensions.rescorers.push(Arc::new(rescorer.clone()));
        }
        models
    }
}

pub fn generate_sentence(rng: &mut Rng) -> Sentence {
    Sentence::from_tokenized(&generate_phrase(rng, &SOURCE_WORDS, 5))
}
