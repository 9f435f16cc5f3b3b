//! What each source word is aligned to, smoothed over the words that are spelt like it.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use hashbrown::HashMap;
use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use polyseme_text::{Corpus, Link, StoredVocab, Vocab, WordShape, fold_spelling};
use polyseme_util::Ragged;

use super::spelling_index::{SpellingIndex, keep_largest};
use super::stored_rows::{SectionNames, StoredRows};
use super::word_cache::WordCache;
use super::word_options::MAX_WORD_BYTES;

const ENTRIES_SECTIONS: SectionNames = ["offsets", "entries"];
const MAX_TRANSLATION_COUNT: usize = 40;
/// A more frequent word needs no evidence from other forms.
pub const MAX_SMOOTHED_COUNT: f32 = 30.0;
const ABSORBED_COUNT_RATIO: usize = 10;
const NEIGHBOR_COUNT: usize = 10;
/// A neighbour weighs its similarity cubed. This weight goes to none, so distant ones count little.
const UNASSIGNED_WEIGHT: f32 = 0.02;
/// The neighbours together count as this many occurrences of the word.
const PRIOR_COUNT: f32 = 1.5;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    /// The id of the aligned words, joined; an unaligned word has the empty string.
    target: u32,
    count: f32,
}

/// Counts what the words of `source` are linked to.
pub struct LinkCounts<'a> {
    source: &'a Corpus,
    target: &'a Corpus,
    /// By source word id.
    word_counts: Vec<usize>,
    targets: Vocab,
    /// By source word id and target id.
    counts: HashMap<(u32, u32), f32>,
}

impl<'a> LinkCounts<'a> {
    pub fn new(source: &'a Corpus, target: &'a Corpus) -> Self {
        Self {
            source,
            target,
            word_counts: source.count_words(),
            targets: Vocab::default(),
            counts: HashMap::new(),
        }
    }

    /// `links` must be sorted and distinct.
    pub fn add_sentence(&mut self, pair_index: usize, links: &[Link], weight: f32) {
        let (source, target) = (self.source.sentence(pair_index), self.target.sentence(pair_index));
        let get_count = |link: &Link| self.word_counts[source[usize::from(link.source)] as usize];
        let mut min_counts = vec![usize::MAX; target.len()];
        for link in links {
            let min_count = &mut min_counts[usize::from(link.target)];
            *min_count = get_count(link).min(*min_count);
        }
        let (mut remaining, mut phrase) = (links, String::new());
        for (position, &word) in (0..).zip(source) {
            let word_links;
            (word_links, remaining) =
                remaining.split_at(remaining.partition_point(|link| link.source <= position));
            phrase.clear();
            for link in word_links {
                phrase.extend([self.target.vocab.word(target[usize::from(link.target)]), " "]);
            }
            phrase.pop();
            // A function word that became an affix of a rarer word's translation is half omitted.
            let is_absorbed = word_links.iter().all(|link| {
                get_count(link) >= ABSORBED_COUNT_RATIO * min_counts[usize::from(link.target)]
            });
            for phrase in [if is_absorbed { "" } else { &phrase }, &phrase] {
                *self.counts.entry((word, self.targets.intern(phrase))).or_default() +=
                    weight / 2.0;
            }
        }
    }

    /// Writes the sections that [`WordTranslations::open`] reads.
    pub fn write(&self, writer: &mut ModelFileWriter) -> Result<()> {
        let mut forms = Vocab::default();
        let form_ids =
            Vec::from_iter(self.source.vocab.iter().map(|word| forms.intern(&fold_word(word))));
        // Sorted, so that the sums do not depend on the hash map's order.
        let mut counts = Vec::from_iter(&self.counts);
        counts.sort_unstable_by_key(|&(key, _)| key);
        let mut rows = vec![HashMap::<u32, f32>::new(); forms.len()];
        for (&(word, target), &count) in counts {
            *rows[form_ids[word as usize] as usize].entry(target).or_default() += count;
        }
        let (mut targets, mut entries) = (Vocab::default(), Ragged::default());
        for row in rows {
            let mut row = Vec::from_iter(row);
            keep_largest(&mut row, MAX_TRANSLATION_COUNT);
            entries.push(row.into_iter().map(|(target, count)| Entry {
                target: targets.intern(self.targets.word(target)),
                count,
            }));
        }
        forms.write_to(writer, "forms")?;
        targets.write_to(writer, "targets")?;
        StoredRows::write(writer, ENTRIES_SECTIONS, &entries)?;
        SpellingIndex::write(writer, &forms)
    }
}

/// Symbols, numbers and acronyms are compared as they are written.
fn fold_word(word: &str) -> String {
    match WordShape::classify(word) {
        WordShape::Opaque => word.into(),
        _ => fold_spelling(word),
    }
}

pub struct WordTranslations {
    forms: StoredVocab,
    targets: StoredVocab,
    entries: StoredRows<Entry>,
    index: SpellingIndex,
    cache: WordCache<Estimate>,
}

pub struct Estimate {
    /// How often the word's folded spelling occurs in the corpus.
    pub count: f32,
    /// Most probable first. The probabilities sum to less than 1 where the evidence is weak.
    pub entries: Vec<Translation>,
}

pub struct Translation {
    target_id: u32,
    pub probability: f32,
    /// The probability according to the nearest other forms alone.
    pub neighbor_probability: f32,
    form_id: u32,
}

impl WordTranslations {
    pub fn open(file: &ModelFile) -> Result<Self> {
        let forms = StoredVocab::open(file, "forms")?;
        let targets = StoredVocab::open(file, "targets")?;
        let is_valid = |entry: &Entry| (entry.target as usize) < targets.len();
        let entries = StoredRows::open(file, ENTRIES_SECTIONS, forms.len(), is_valid)?;
        Ok(Self {
            index: SpellingIndex::open(file, forms.len())?,
            forms,
            targets,
            entries,
            cache: WordCache::default(),
        })
    }

    fn sum_counts(&self, form_id: u32) -> f32 {
        self.entries.get_row(form_id).iter().map(|entry| entry.count).sum()
    }

    /// Returns the nearest forms other than `form_id`, each with the probability that one of its
    /// occurrences contributes.
    fn weigh_neighbors(&self, form: &str, form_id: Option<u32>) -> Vec<(u32, f32)> {
        let mut neighbors = self.index.find_nearest(form, NEIGHBOR_COUNT);
        neighbors.retain(|&(id, _)| Some(id) != form_id);
        let mut total_weight = UNASSIGNED_WEIGHT;
        for (id, weight) in &mut neighbors {
            let count = self.sum_counts(*id);
            *weight = weight.powi(3) / (count + 1.0);
            total_weight += *weight * count;
        }
        neighbors.iter_mut().for_each(|(_, weight)| *weight /= total_weight);
        neighbors
    }

    /// The word's relative frequencies, with those of its nearest forms as the prior.
    pub fn estimate_translations(&self, word: &str) -> Arc<Estimate> {
        match word.len() <= MAX_WORD_BYTES {
            true => self.cache.get_or_compute(word, || self.compute_estimate(word)),
            false => Arc::new(Estimate { count: 0.0, entries: Vec::new() }),
        }
    }

    /// Words separated by spaces; empty if the word is left untranslated.
    pub fn get_target(&self, translation: &Translation) -> &str {
        self.targets.word(translation.target_id)
    }

    /// The nearest form that has this translation, which may be the word's own.
    pub fn get_form(&self, translation: &Translation) -> &str {
        self.forms.word(translation.form_id)
    }

    fn compute_estimate(&self, word: &str) -> Estimate {
        let form = fold_word(word);
        let form_id = self.forms.id(&form);
        let count = form_id.map_or(0.0, |id| self.sum_counts(id));
        let is_smoothed =
            count <= MAX_SMOOTHED_COUNT && WordShape::classify(word) != WordShape::Opaque;
        let neighbors = if is_smoothed { self.weigh_neighbors(&form, form_id) } else { Vec::new() };
        let (mut entries, mut indices) = (Vec::new(), HashMap::new());
        let own = form_id.map(|id| (id, 1.0, 0.0));
        let others = neighbors.into_iter().map(|(id, weight)| (id, PRIOR_COUNT * weight, weight));
        for (id, weight, neighbor_weight) in own.into_iter().chain(others) {
            for entry in self.entries.get_row(id) {
                let index = *indices.entry(entry.target).or_insert_with(|| {
                    entries.push(Translation {
                        target_id: entry.target,
                        form_id: id,
                        probability: 0.0,
                        neighbor_probability: 0.0,
                    });
                    entries.len() - 1
                });
                entries[index].probability += weight * entry.count / (count + PRIOR_COUNT);
                entries[index].neighbor_probability += neighbor_weight * entry.count;
            }
        }
        entries.sort_by(|left, right| right.probability.total_cmp(&left.probability));
        entries.truncate(MAX_TRANSLATION_COUNT);
        entries.shrink_to_fit();
        Estimate { count, entries }
    }
}
