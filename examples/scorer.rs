//! A sense scorer of your own: `cargo run --release --example scorer MODEL DEV_SRC DEV_REF`.

use std::sync::Arc;

use polyseme::decoder::{ScorerError, SenseFeature, SenseScorer, SenseScores, Sentence, Span};
use polyseme::tuning::{Options, Tuner};
use polyseme::{Dataset, Model};

/// Counts a candidate's words that start like a word of the sentence, as cognates do.
struct Cognates;

impl SenseScorer for Cognates {
    fn features(&self) -> Vec<SenseFeature> {
        vec![SenseFeature::per_candidate("Cognates", 0.1)]
    }

    fn score(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        let starts: Vec<_> = sentence.words.iter().filter_map(|word| word.get(..4)).collect();
        for (span_index, span) in spans.iter().enumerate() {
            for (index, candidate) in span.candidates.iter().enumerate() {
                let words = candidate.words().iter().map(|&id| span.table.target_word(id));
                let cognates =
                    words.filter(|word| starts.iter().any(|start| word.starts_with(start)));
                scores.candidate_mut(span_index, index)[0] = cognates.count() as f32;
            }
        }
        Ok(())
    }
}

/// Tunes the scorer's weight with all the others, stores them, and translates the first line.
pub fn run(model: &str, source: &str, reference: &str) -> anyhow::Result<String> {
    let mut model = Model::open(model)?;
    let translator = model.translator_with("cognates", Some(Arc::new(Cognates)))?;
    let dev = Dataset::read(&translator, source, &[reference])?;
    let tuned = Tuner::new(&translator, &dev, &Options::new(&model))?.run(1, |_| ())?;
    model.store_weights("cognates", &tuned.translator)?;
    tuned.translator.translate(&dev.lines[0])
}

#[cfg(not(test))]
fn main() -> anyhow::Result<()> {
    let [_, model, source, reference] = &Vec::from_iter(std::env::args())[..] else {
        anyhow::bail!("give a model, a source text and its reference translation")
    };
    println!("{}", run(model, source, reference)?);
    Ok(())
}
