//! Aligned pairs in append-only arrays, with hash chains from the latest occurrence of each source
//! n-gram to the earliest.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashMap;
use polyseme_phrase_table::AlignedRange;
use polyseme_text::{Pairs, Vocab};
use polyseme_util::{mix, prefetch, stable_hash};

use super::record::{AlignedPair, Record, decode_tokens, encode_token};

/// A longer phrase is found on the chain of its first words.
pub const MAX_CHAIN_ORDER: usize = 3;
/// The number of chains per n-gram order.
const CHAIN_COUNT: usize = 1 << 20;

#[derive(Default)]
pub struct PairIndex {
    pub source: Side,
    pub target: Side,
    /// The pairs before this index are the training corpus, and the others are updates.
    pub corpus_pair_count: usize,
    /// Per pair, the end of its source words and of its target words.
    word_ends: Vec<[u32; 2]>,
    /// Per pair, the end of its source and of its target in `text`.
    text_ends: Vec<[usize; 2]>,
    text: String,
    template_keys: Vec<u64>,
    /// Per pair, the latest earlier pair with the same template.
    previous_templates: Vec<Option<u32>>,
    latest_by_template: HashMap<u64, u32>,
    latest_by_text: HashMap<u64, u32>,
    /// Parallel to the source words.
    nodes: Vec<ChainNode>,
    /// Per order and n-gram hash, a position plus 1, or 0 for an empty chain.
    chain_heads: [Vec<u32>; MAX_CHAIN_ORDER],
    non_empty_pair_count: usize,
}

#[derive(Default)]
pub struct Side {
    pub vocabulary: Vocab,
    /// The number of occurrences of each word id.
    pub counts: Vec<u32>,
    pub words: Vec<u32>,
    /// Per word, the positions within the other sentence that it is aligned to.
    pub ranges: Vec<AlignedRange>,
}

struct ChainNode {
    pair: u32,
    /// Per order, the next position on the chain plus 1, or 0 at its end.
    previous: [u32; MAX_CHAIN_ORDER],
}

/// One side of one pair.
#[derive(Clone, Copy)]
pub struct IndexedSentence<'a> {
    pub words: &'a [u32],
    pub ranges: &'a [AlignedRange],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub pair: u32,
    /// Within the pair's source.
    pub start: u32,
}

impl Side {
    fn push_sentence(&mut self, new_words: &str, tokens: &[u8]) {
        for word in new_words.split_terminator('\n') {
            self.vocabulary.intern(word);
        }
        self.counts.resize(self.vocabulary.len(), 0);
        let tokens = decode_tokens(tokens);
        tokens.clone().for_each(|(word, _)| self.counts[word as usize] += 1);
        self.words.extend(tokens.clone().map(|(word, _)| word));
        self.ranges.extend(tokens.map(|(_, range)| range));
    }

    /// Returns the new words and the tokens of a [`Record`].
    fn encode_sentence(&self, words: &[String], ranges: &[AlignedRange]) -> (String, Vec<u8>) {
        let (mut new_words, mut tokens) = (Vocab::default(), Vec::new());
        for (word, &range) in words.iter().zip(ranges) {
            let id = (self.vocabulary.id(word))
                .unwrap_or_else(|| self.vocabulary.len() as u32 + new_words.intern(word));
            tokens.extend(encode_token(id, range));
        }
        (new_words.iter().flat_map(|word| [word, "\n"]).collect(), tokens)
    }

    pub fn count_word(&self, word: &str) -> u32 {
        self.vocabulary.id(word).map_or(0, |id| self.counts[id as usize])
    }
}

/// A catalog's message has [`Pairs::LINE_BREAK`] for each line feed.
pub fn decode_line_breaks(text: &str) -> Cow<'_, str> {
    match text.contains(Pairs::LINE_BREAK) {
        true => text.replace(Pairs::LINE_BREAK, "\n").into(),
        false => text.into(),
    }
}

fn hash_text(text: &str) -> u64 {
    stable_hash(decode_line_breaks(text).as_bytes())
}

#[inline]
fn hash_chain(ngram: &[u32]) -> usize {
    let hash = ngram[1..].iter().fold(ngram[0].into(), |hash, &word| mix(hash, word.into()));
    hash as usize % CHAIN_COUNT
}

impl PairIndex {
    /// Includes the empty pairs that stand for removed updates.
    pub fn pair_count(&self) -> usize {
        self.word_ends.len()
    }

    pub fn non_empty_pair_count(&self) -> usize {
        self.non_empty_pair_count
    }

    /// The bytes of the [`Record`] that adds `pair` next.
    pub fn encode_record(&self, pair: &AlignedPair) -> Vec<u8> {
        let source = self.source.encode_sentence(&pair.words[0], &pair.ranges[0]);
        let target = self.target.encode_sentence(&pair.words[1], &pair.ranges[1]);
        let record = Record {
            texts: [&pair.texts[0], &pair.texts[1]],
            template_key: pair.template_key,
            new_words: [&source.0, &target.0],
            source_tokens: &source.1,
            target_tokens: &target.1,
        };
        record.encode()
    }

    /// Adds the result of [`encode_record`](Self::encode_record).
    pub fn push_encoded(&mut self, bytes: &[u8]) {
        self.push_record(&Record::decode(bytes).expect("an encoded record decodes").0);
    }

    pub fn push_record(&mut self, record: &Record) {
        let (pair, start) = (self.pair_count() as u32, self.source.words.len());
        self.source.push_sentence(record.new_words[0], record.source_tokens);
        self.target.push_sentence(record.new_words[1], record.target_tokens);
        let ends = [&self.source, &self.target].map(|side| side.words.len());
        self.word_ends.push(ends.map(|end| end.try_into().expect("fewer than 2^32 words")));
        self.text_ends.push(record.texts.map(|text| {
            self.text.push_str(text);
            self.text.len()
        }));
        self.template_keys.push(record.template_key);
        if record.texts[0].is_empty() {
            self.previous_templates.push(None);
            return;
        }
        self.non_empty_pair_count += 1;
        self.previous_templates.push(self.latest_by_template.insert(record.template_key, pair));
        self.latest_by_text.insert(hash_text(record.texts[0]), pair);

        if self.chain_heads[0].is_empty() {
            self.chain_heads = std::array::from_fn(|_| vec![0; CHAIN_COUNT]);
        }
        let words = &self.source.words[start..];
        self.nodes.extend(words.iter().map(|_| ChainNode { pair, previous: [0; MAX_CHAIN_ORDER] }));
        // The heads exceed the CPU cache, so all of a sentence's are requested before any is read.
        for (order, heads) in (1..).zip(&self.chain_heads).skip(1) {
            words.windows(order).for_each(|ngram| prefetch(&heads[hash_chain(ngram)]));
        }
        for (order, heads) in (1..).zip(&mut self.chain_heads) {
            let nodes = (start as u32 + 1..).zip(&mut self.nodes[start..]);
            for (ngram, (head, node)) in words.windows(order).zip(nodes) {
                node.previous[order - 1] = std::mem::replace(&mut heads[hash_chain(ngram)], head);
            }
        }
    }

    /// The inverse of [`encode_record`](Self::encode_record).
    pub fn export_pair(&self, pair: u32) -> AlignedPair {
        let (sentences, sides) = (self.get_sentences(pair), [&self.source, &self.target]);
        let list_words = |side: usize| {
            let ids = sentences[side].words.iter();
            ids.map(|&id| sides[side].vocabulary.word(id).to_owned()).collect()
        };
        AlignedPair {
            texts: self.get_texts(pair).map(str::to_owned),
            template_key: self.template_keys[pair as usize],
            words: [0, 1].map(list_words),
            ranges: sentences.map(|sentence| sentence.ranges.to_vec()),
        }
    }

    pub fn get_texts(&self, pair: u32) -> [&str; 2] {
        let start = pair.checked_sub(1).map_or(0, |previous| self.text_ends[previous as usize][1]);
        let [middle, end] = self.text_ends[pair as usize];
        [&self.text[start..middle], &self.text[middle..end]]
    }

    #[inline]
    fn get_word_range(&self, pair: u32, side: usize) -> Range<usize> {
        let start = pair.checked_sub(1).map_or(0, |pair| self.word_ends[pair as usize][side]);
        start as usize..self.word_ends[pair as usize][side] as usize
    }

    #[inline]
    pub fn get_sentences(&self, pair: u32) -> [IndexedSentence<'_>; 2] {
        [(&self.source, 0), (&self.target, 1)].map(|(side, side_index)| {
            let range = self.get_word_range(pair, side_index);
            IndexedSentence { words: &side.words[range.clone()], ranges: &side.ranges[range] }
        })
    }

    /// Starts loading what phrase extraction reads for `occurrence`.
    #[inline]
    pub fn prefetch_occurrence(&self, occurrence: Occurrence) {
        let [source, target] = self.get_sentences(occurrence.pair);
        prefetch(source.ranges.as_ptr().wrapping_add(occurrence.start as usize));
        // The aligned words are usually near the same position.
        let position = target.words.len().min(occurrence.start as usize);
        prefetch(target.words.as_ptr().wrapping_add(position));
        prefetch(target.ranges.as_ptr().wrapping_add(position));
    }

    /// The latest pair whose source is `text`.
    pub fn find_by_text(&self, text: &str) -> Option<u32> {
        let pair = *self.latest_by_text.get(&hash_text(text))?;
        (decode_line_breaks(self.get_texts(pair)[0]) == decode_line_breaks(text)).then_some(pair)
    }

    /// The pairs with this template, latest first.
    pub fn iter_by_template(&self, template_key: u64) -> impl Iterator<Item = u32> + Clone {
        let latest = self.latest_by_template.get(&template_key).copied();
        std::iter::successors(latest, |&pair| self.previous_templates[pair as usize])
    }

    /// The occurrences of a source n-gram of up to [`MAX_CHAIN_ORDER`] words, latest first, among
    /// the first `max_steps` entries of its chain.
    #[inline]
    pub fn iter_occurrences(
        &self,
        ngram: &[u32],
        max_steps: usize,
    ) -> impl Iterator<Item = Occurrence> {
        let order_index = ngram.len() - 1;
        let head = self.chain_heads[order_index].get(hash_chain(ngram));
        let positions =
            std::iter::successors(head.and_then(|head| head.checked_sub(1)), move |&position| {
                self.nodes[position as usize].previous[order_index].checked_sub(1)
            });
        let matches = positions.take(max_steps).filter(move |&position| {
            self.source.words[position as usize..]
                .iter()
                .zip(ngram)
                .all(|(left, right)| left == right)
        });
        matches.map(|position| {
            let pair = self.nodes[position as usize].pair;
            Occurrence { pair, start: position - self.get_word_range(pair, 0).start as u32 }
        })
    }
}

/// The target positions that the source word at `source_position` is linked to. Only
/// ranges are stored, so two words count as linked if each lies in the other's range.
pub fn iter_links(
    [source, target]: [IndexedSentence<'_>; 2],
    source_position: usize,
) -> impl Iterator<Item = usize> {
    let AlignedRange { first, last } = source.ranges[source_position];
    (usize::from(first)..usize::from(last) + 1).filter(move |&target_position| {
        let range = target.ranges[target_position];
        (range.first..=range.last).contains(&(source_position as u16))
    })
}
