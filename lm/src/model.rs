//! An open model and its queries.

use std::path::Path;

use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, Section};
use polyseme_text::{Lines, StoredVocab};
use polyseme_util::prefetch;

use crate::bucket::{self, Bucket, BucketLayout, Weights};
use crate::format::{self, Header};
use crate::order::{MAX_CONTEXT, MAX_ORDER};
use crate::state::State;
use crate::{arpa_reader, file_writer, kenlm, key, markers};

struct Table {
    buckets: Section<Bucket>,
    home_count: usize,
}

/// A back-off n-gram model. Probabilities are in log10.
pub struct LanguageModel {
    pub(crate) model_file: ModelFile,
    pub(crate) vocab: StoredVocab,
    counts: Vec<usize>,
    unigrams: Section<Weights>,
    /// From the bigrams up.
    tables: Vec<Table>,
    is_quantized: bool,
    begin: State,
    end_id: u32,
}

impl LanguageModel {
    /// Maps a Polyseme binary file, or converts an ARPA or KenLM binary file into a temporary one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if ModelFile::is_model_file(path) {
            return Self::new(ModelFile::open(path, &format::FORMAT)?);
        }
        Self::convert(path, None)
    }

    /// Converts any file that [`open`](Self::open) reads into the Polyseme binary file `output`.
    pub fn compile(path: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<Self> {
        if ModelFile::is_model_file(&path) {
            let model = Self::open(path)?;
            return model.save(output).map(|()| model);
        }
        Self::convert(path.as_ref(), Some(output.as_ref()))
    }

    fn convert(path: &Path, output: Option<&Path>) -> Result<Self> {
        Self::new(match kenlm::is_kenlm_file(path) {
            true => kenlm::read(path, file_writer::create(output)?)?,
            false => arpa_reader::read(Lines::open(path)?, file_writer::create(output)?)?,
        })
    }

    pub(crate) fn new(model_file: ModelFile) -> Result<Self> {
        let (Header { counts, home_counts }, is_quantized) = match model_file.version() {
            ..format::QUANTIZATION_VERSION => (model_file.read_metadata()?, false),
            _ => model_file.read_metadata()?,
        };
        let table = |(order, home_count)| {
            let table = model_file.open_lazy_section(&format::format_table_name(order))?;
            table.prefer_huge_pages();
            Ok(Table { buckets: table.section(0..table.len())?, home_count })
        };
        // Read the tables first: read-ahead from an earlier section would load them as small pages.
        let tables: Vec<_> = (2..).zip(home_counts).map(table).collect::<Result<_>>()?;
        let vocab = StoredVocab::open(&model_file, format::WORDS_SECTION)?;
        let unigrams: Section<Weights> = model_file.read_section(format::UNIGRAMS_SECTION)?;
        let order = tables.len() + 1;
        if order > MAX_ORDER {
            return Err(
                model_file.corrupted(format!("order is {order}, expected at most {MAX_ORDER}"))
            );
        }
        if counts.len() != order {
            let message =
                format!("the header has {} n-gram counts, expected {order}", counts.len());
            return Err(model_file.corrupted(message));
        }
        if unigrams.len() != vocab.len() {
            let (actual, expected) = (unigrams.len(), vocab.len());
            let message = format!("section `1-grams` has {actual} entries, expected {expected}");
            return Err(model_file.corrupted(message));
        }
        let find_marker = |marker: &str| {
            let message = || format!("section `words` lacks `{}`", marker.trim_end());
            vocab.id(marker).ok_or_else(|| model_file.corrupted(message()))
        };
        let (begin_id, end_id) = (find_marker(markers::BEGIN)?, find_marker(markers::END)?);
        let mut model = Self {
            model_file,
            vocab,
            counts,
            unigrams,
            tables,
            is_quantized,
            begin: State::EMPTY,
            end_id,
        };
        model.begin = model.score(&State::EMPTY, begin_id).1;
        Ok(model)
    }

    /// Writes the model as a Polyseme binary file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.model_file.save(path)
    }

    #[inline]
    pub fn order(&self) -> usize {
        self.counts.len()
    }

    /// The number of n-grams of each order.
    pub fn counts(&self) -> &[usize] {
        &self.counts
    }

    /// The id of a corpus word, or [`unknown_id`](Self::unknown_id). `<s>`, `</s>` and `<unk>` are
    /// treated as ordinary words.
    #[inline]
    pub fn word_id(&self, word: &str) -> u32 {
        let escaped = || self.vocab.id(&markers::escape(word)?);
        self.vocab.id(word).or_else(escaped).unwrap_or(markers::UNKNOWN_ID)
    }

    #[inline]
    pub fn unknown_id(&self) -> u32 {
        markers::UNKNOWN_ID
    }

    /// The id to score at the end of a sentence.
    #[inline]
    pub fn end_id(&self) -> u32 {
        self.end_id
    }

    /// The state at the start of a sentence.
    #[inline]
    pub fn begin_state(&self) -> State {
        self.begin
    }

    /// Returns the log10 probability of `word` after `state`, and the next state.
    #[inline]
    pub fn score(&self, state: &State, word: u32) -> (f32, State) {
        let mut next = State::EMPTY;
        (self.score_into(state, word, &mut next), next)
    }

    /// Like [`score`](Self::score), but writes `next` in place, which avoids a store-forwarding
    /// stall.
    #[inline]
    pub fn score_into(&self, state: &State, word: u32, next: &mut State) -> f32 {
        match self.is_quantized {
            true => self.score_specialized::<true>(state, word, next),
            false => self.score_specialized::<false>(state, word, next),
        }
    }

    #[inline(always)]
    fn score_specialized<const IS_QUANTIZED: bool>(
        &self,
        state: &State,
        word: u32,
        next: &mut State,
    ) -> f32 {
        *next = State::EMPTY;
        let mut longest = self.unigrams[word as usize];
        let mut key = u64::from(word);
        // The number of context words in the n-gram `longest`.
        let mut matched_len = 0;
        for index in 0..MAX_CONTEXT {
            next.backoffs[index] = longest.backoff;
            next.follower_mask[index] = longest.follower_mask as u16;
            next.len = if longest.is_context() { index as u32 + 1 } else { next.len };
            if state.follower_mask[index] & key::get_follower_bit(word, index + 1) == 0 {
                break;
            }
            key = key::extend(key, state.words[index]);
            let Some(longer) = self.find(index + 2, key, IS_QUANTIZED) else { break };
            (longest, matched_len) = (longer, index as u32 + 1);
        }
        let mut prob = longest.prob;
        for index in 0..MAX_CONTEXT {
            let mask = |condition: bool| u32::from(condition).wrapping_neg();
            prob +=
                f32::from_bits(state.backoffs[index].to_bits() & mask(index as u32 >= matched_len));
            let context_word = if index == 0 { word } else { state.words[index - 1] };
            next.words[index] = context_word & mask((index as u32) < next.len);
        }
        prob
    }

    /// Prefetches the cache lines that [`score`](Self::score) will read. It is most effective in a
    /// separate loop over many queries, where the page walks overlap.
    #[inline]
    pub fn prefetch(&self, state: &State, word: u32) {
        let unigram = self.unigrams.as_ptr().wrapping_add(word as usize);
        prefetch(unigram);
        let (mut key, mut is_needed) = (u64::from(word), true);
        for (index, table) in (0..MAX_CONTEXT).zip(&self.tables) {
            is_needed &= state.follower_mask[index] & key::get_follower_bit(word, index + 1) != 0;
            key = key::extend(key, state.words[index]);
            let bucket =
                table.buckets.as_ptr().wrapping_add(bucket::get_home_index(key, table.home_count));
            // A redundant prefetch is cheaper than an unpredictable branch.
            prefetch(std::hint::select_unpredictable(is_needed, bucket, unigram.cast()));
        }
    }

    /// The weights of an n-gram, last word first.
    pub(crate) fn find_weights(&self, ngram: &[u32]) -> Option<Weights> {
        match ngram {
            [word] => self.unigrams.get(*word as usize).copied(),
            _ => self.find(ngram.len(), key::hash_ngram(ngram), self.is_quantized),
        }
    }

    #[inline(always)]
    fn find(&self, order: usize, key: u64, is_quantized: bool) -> Option<Weights> {
        let Table { buckets, home_count } = self.tables.get(order - 2)?;
        if order - 1 == self.tables.len() {
            bucket::find(
                BucketLayout { has_contexts: false, is_quantized },
                buckets,
                *home_count,
                key,
            )
        } else {
            bucket::find(
                BucketLayout { has_contexts: true, is_quantized },
                buckets,
                *home_count,
                key,
            )
        }
    }
}
