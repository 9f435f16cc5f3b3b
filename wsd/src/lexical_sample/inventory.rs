//! The sense inventory: the target words and senses of the training examples.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use polyseme_text::lexical_sample::SenseExample;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct SenseInventory {
    /// Sorted by word.
    pub entries: Vec<WordEntry>,
}

#[derive(Serialize, Deserialize)]
pub struct WordEntry {
    pub word: String,
    /// `(sense, count)`, by decreasing count.
    pub senses: Vec<(String, u32)>,
}

impl SenseInventory {
    pub fn from_examples(examples: &[&SenseExample]) -> Self {
        let mut counts = BTreeMap::<&str, BTreeMap<&str, u32>>::new();
        for example in examples {
            *counts.entry(&example.word).or_default().entry(&example.sense).or_default() += 1;
        }
        let create_entry = |(word, sense_counts): (&str, BTreeMap<&str, u32>)| {
            let mut senses: Vec<_> =
                sense_counts.into_iter().map(|(sense, count)| (sense.into(), count)).collect();
            senses.sort_by_key(|&(_, count)| Reverse(count));
            WordEntry { word: word.into(), senses }
        };
        Self { entries: counts.into_iter().map(create_entry).collect() }
    }

    pub fn find_word(&self, word: &str) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.word.as_str().cmp(word)).ok()
    }

    /// The word index and sense index of one of the examples that the inventory was built from.
    pub fn encode_label(&self, example: &SenseExample) -> (usize, usize) {
        let label = self.find_word(&example.word).and_then(|word_index| {
            let senses = &self.entries[word_index].senses;
            Some((word_index, senses.iter().position(|(sense, _)| *sense == example.sense)?))
        });
        label.expect("the inventory contains every training example's word and sense")
    }
}
