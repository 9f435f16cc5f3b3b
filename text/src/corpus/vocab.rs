//! Mappings between words and ids: growable in memory, or read from a model file.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;

use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter, Section};
use polyseme_util::stable_hash;

/// Assigns the ids 0, 1, 2, ... in order of first occurrence.
#[derive(Clone)]
pub struct Vocab {
    text: String,
    bounds: Vec<u32>,
    ids: HashTable<u32>,
}

impl Default for Vocab {
    fn default() -> Self {
        Self { text: String::new(), bounds: vec![0], ids: HashTable::new() }
    }
}

impl Hash for Vocab {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.text, &self.bounds).hash(hasher);
    }
}

#[inline]
fn get_word_range(bounds: &[u32], id: u32) -> std::ops::Range<usize> {
    bounds[id as usize] as usize..bounds[id as usize + 1] as usize
}

impl Vocab {
    #[inline]
    pub fn intern(&mut self, word: &str) -> u32 {
        self.id(word).unwrap_or_else(|| self.insert_word(word))
    }

    fn insert_word(&mut self, word: &str) -> u32 {
        let id = self.len() as u32;
        self.text.push_str(word);
        self.bounds.push(u32::try_from(self.text.len()).expect("a vocabulary is under 4 GiB"));
        let hash = |&id: &u32| stable_hash(&self.text.as_bytes()[get_word_range(&self.bounds, id)]);
        self.ids.insert_unique(hash(&id), id, hash);
        id
    }

    #[inline]
    pub fn id(&self, word: &str) -> Option<u32> {
        let is_word =
            |&id: &u32| &self.text.as_bytes()[get_word_range(&self.bounds, id)] == word.as_bytes();
        self.ids.find(stable_hash(word.as_bytes()), is_word).copied()
    }

    #[inline]
    pub fn word(&self, id: u32) -> &str {
        &self.text[get_word_range(&self.bounds, id)]
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The words in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.word(id))
    }

    /// Writes the sections that [`StoredVocab::open`] reads under the same name.
    pub fn write_to(&self, writer: &mut ModelFileWriter, name: &str) -> Result<()> {
        let mut slots = vec![EMPTY_SLOT; (2 * self.len()).next_power_of_two()];
        for (id, word) in self.iter().enumerate() {
            let empty_slot = probe_slots(word, slots.len()).find(|&slot| slots[slot] == EMPTY_SLOT);
            slots[empty_slot.expect("half of the slots stay empty")] = id as u32;
        }
        writer.write_section(&format!("{name}.text"), self.text.as_bytes())?;
        writer.write_section(&format!("{name}.bounds"), &self.bounds)?;
        writer.write_section(&format!("{name}.slots"), &slots)
    }
}

const EMPTY_SLOT: u32 = u32::MAX;

/// The linear probing sequence of `word`. `slot_count` must be a power of two.
#[inline]
fn probe_slots(word: &str, slot_count: usize) -> impl Iterator<Item = usize> + use<> {
    let first_slot = stable_hash(word.as_bytes()) as usize;
    (0..slot_count).map(move |step| first_slot.wrapping_add(step) & (slot_count - 1))
}

/// A vocabulary memory-mapped from a model file.
pub struct StoredVocab {
    text: String,
    bounds: Section<u32>,
    slots: Section<u32>,
}

impl StoredVocab {
    pub fn open(model_file: &ModelFile, name: &str) -> Result<Self> {
        let corrupted = || model_file.corrupted(format!("the vocabulary `{name}` is inconsistent"));
        let text = model_file.read_section::<u8>(&format!("{name}.text"))?.to_vec();
        let text = String::from_utf8(text).map_err(|_| corrupted())?;
        let bounds = model_file.read_section::<u32>(&format!("{name}.bounds"))?;
        let slots = model_file.read_section::<u32>(&format!("{name}.slots"))?;
        let is_valid = !bounds.is_empty()
            && bounds.is_sorted()
            && bounds.iter().all(|&bound| text.is_char_boundary(bound as usize))
            && slots.iter().all(|&id| id == EMPTY_SLOT || (id as usize) < bounds.len() - 1);
        if is_valid { Ok(Self { text, bounds, slots }) } else { Err(corrupted()) }
    }

    #[inline]
    pub fn id(&self, word: &str) -> Option<u32> {
        probe_slots(word, self.slots.len())
            .map(|slot| self.slots[slot])
            .take_while(|&id| id != EMPTY_SLOT)
            .find(|&id| &self.text.as_bytes()[get_word_range(&self.bounds, id)] == word.as_bytes())
    }

    #[inline]
    pub fn word(&self, id: u32) -> &str {
        &self.text[get_word_range(&self.bounds, id)]
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.word(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use polyseme_storage::model_file::FileFormat;

    #[test]
    fn a_stored_vocabulary_keeps_its_ids() {
        const FORMAT: FileFormat = FileFormat { name: "test file", tag: *b"test    ", version: 1 };
        let mut vocab = Vocab::default();
        for number in (0..1000).chain(0..10) {
            assert_eq!(vocab.intern(&format!("thé{number}")), number);
        }
        let mut writer = ModelFileWriter::create_temporary(&FORMAT).unwrap();
        vocab.write_to(&mut writer, "words").unwrap();
        let stored = StoredVocab::open(&writer.finish().unwrap(), "words").unwrap();
        assert!(stored.iter().eq(vocab.iter()));
        assert!(vocab.iter().all(|word| stored.id(word) == vocab.id(word)));
        assert_eq!(stored.id("thé"), None);
    }
}
