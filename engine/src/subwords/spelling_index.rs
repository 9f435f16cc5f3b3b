//! Finds the known words that are spelt most like a word: by the cosine of their character
//! n-grams, weighted by inverse document frequency.

use std::ops::RangeInclusive;

use hashbrown::HashMap;
use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter, Section};
use polyseme_text::Vocab;
use polyseme_util::Ragged;

use super::ngrams::for_each_ngram;
use super::stored_rows::{SectionNames, StoredRows};

const NGRAM_LENGTHS: RangeInclusive<usize> = 3..=5;
/// An n-gram of more words says little, and its list would dominate the query time.
const MAX_POSTING_COUNT: usize = 200;
const POSTINGS_SECTIONS: SectionNames = ["posting offsets", "postings"];

pub struct SpellingIndex {
    /// Sorted.
    ngram_hashes: Section<u32>,
    /// For each n-gram, the ids of the words that contain it.
    postings: StoredRows<u32>,
    /// By word id: the Euclidean norm of its n-gram weights.
    norms: Section<f32>,
}

fn list_ngrams(word: &str) -> Vec<u32> {
    let mut hashes = Vec::new();
    for_each_ngram(word, NGRAM_LENGTHS, |hash| hashes.push(hash));
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

fn compute_squared_weight(posting_count: usize, word_count: usize) -> f32 {
    (word_count as f32 / posting_count as f32).ln_1p().powi(2)
}

impl SpellingIndex {
    pub fn write(writer: &mut ModelFileWriter, words: &Vocab) -> Result<()> {
        let mut pairs = Vec::new();
        for (id, word) in (0_u32..).zip(words.iter()) {
            pairs.extend(list_ngrams(word).into_iter().map(|hash| (hash, id)));
        }
        pairs.sort_unstable();
        let (mut hashes, mut postings) = (Vec::new(), Ragged::default());
        let mut norms = vec![0.0_f32; words.len()];
        for group in pairs.chunk_by(|left, right| left.0 == right.0) {
            let squared_weight = compute_squared_weight(group.len(), words.len());
            group.iter().for_each(|&(_, id)| norms[id as usize] += squared_weight);
            hashes.push(group[0].0);
            postings.push(group.iter().map(|&(_, id)| id));
        }
        norms.iter_mut().for_each(|norm| *norm = norm.sqrt());
        writer.write_section("ngrams", &hashes)?;
        writer.write_section("norms", &norms)?;
        StoredRows::write(writer, POSTINGS_SECTIONS, &postings)
    }

    pub fn open(file: &ModelFile, word_count: usize) -> Result<Self> {
        let (ngram_hashes, norms) = (file.read_section("ngrams")?, file.read_section("norms")?);
        let is_valid = |&id: &u32| (id as usize) < word_count.min(norms.len());
        let postings = StoredRows::open(file, POSTINGS_SECTIONS, ngram_hashes.len(), is_valid)?;
        Ok(Self { ngram_hashes, postings, norms })
    }

    /// Returns up to `count` word ids with their similarities from 0 to 1, most similar first.
    pub fn find_nearest(&self, word: &str, count: usize) -> Vec<(u32, f32)> {
        let (mut products, mut squared_norm) = (HashMap::<u32, f32>::new(), 0.0);
        for hash in list_ngrams(word) {
            let row = self.ngram_hashes.binary_search(&hash);
            let ids = row.map_or(&[][..], |row| self.postings.get_row(row as u32));
            let squared_weight = compute_squared_weight(ids.len().max(1), self.norms.len());
            squared_norm += squared_weight;
            if ids.len() <= MAX_POSTING_COUNT {
                ids.iter().for_each(|&id| *products.entry(id).or_default() += squared_weight);
            }
        }
        let norm = f32::sqrt(squared_norm);
        let mut nearest = Vec::from_iter(
            (products.into_iter())
                .map(|(id, product)| (id, product / (norm * self.norms[id as usize]))),
        );
        keep_largest(&mut nearest, count);
        nearest
    }
}

/// Keeps the `count` largest values, in descending order. Ties go to the lowest id.
pub fn keep_largest(items: &mut Vec<(u32, f32)>, count: usize) {
    let compare = |left: &(u32, f32), right: &(u32, f32)| {
        right.1.total_cmp(&left.1).then(left.0.cmp(&right.0))
    };
    if items.len() > count {
        items.select_nth_unstable_by(count, compare);
        items.truncate(count);
    }
    items.sort_unstable_by(compare);
}
