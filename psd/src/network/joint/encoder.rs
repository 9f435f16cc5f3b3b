//! Encodes a target word and its history as queries of the joint model's two heads.

use polyseme_decoder::{HISTORY_LENGTH, History, TargetWord, assign_source_positions};
use polyseme_nn::{Batch, DeferredQuery, HeadConfig, QuerySpan};
use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use polyseme_util::{mix, stable_hash};
use rustc_hash::FxHashMap;

use super::affiliations::AffiliationCounts;
use crate::instances::{EncodedPair, Labeler};
use crate::network::example_encoder::{HEAD_COUNT, TASK_COUNT};
use crate::network::target_classes::TargetWordIndices;
use crate::table_identity::TableSizes;

const WORD_HASHES_SECTION: &str = "target word hashes";
const JUMP_PRIORS_SECTION: &str = "joint jump priors";

pub const JOINT_TASK_COUNT: usize = 2;
/// The id of a word outside the table's vocabulary.
const OOV_ID: u32 = History::UNAVAILABLE - 1;
/// Each block of word embeddings starts with those of the ids from [`OOV_ID`] up.
const SPECIAL_ID_COUNT: u32 = 3;

/// Longer jumps between the source positions of consecutive target words share the outer classes.
const MAX_BACKWARD_JUMP: u32 = 5;
const JUMP_CLASS_COUNT: usize = 13;

/// The number of noise samples per training example.
const NOISE_COUNT: usize = 16;
/// One training example in this many lacks its earliest, two earliest or all preceding words, as
/// the words of a phrase that is scored in isolation do.
const TRUNCATION_INTERVAL: u64 = 8;

/// One head's embeddings: one per jump class, then a block for each preceding word and one for the
/// predicted word.
pub struct HeadLayout {
    pub head: usize,
    pub task: usize,
    /// Per block, how many of the most frequent words have their own embedding and not their class's.
    block_sizes: [u32; HISTORY_LENGTH + 1],
}

pub const WORD_LAYOUT: HeadLayout =
    HeadLayout { head: HEAD_COUNT, task: TASK_COUNT, block_sizes: [20_000, 4000, 4000, 20_000] };
pub const JUMP_LAYOUT: HeadLayout =
    HeadLayout { head: HEAD_COUNT + 1, task: TASK_COUNT + 1, block_sizes: [4000, 1000, 1000, 0] };

pub struct JointEncoder {
    /// The hash and the id of each target word, sorted.
    word_hashes: Vec<[u64; 2]>,
    pub(super) affiliations: AffiliationCounts,
    pub(super) jump_log_priors: [f32; JUMP_CLASS_COUNT],
}

/// The target words' indices, from which a head's embedding indices follow.
#[derive(Clone, Copy)]
pub struct TargetVocabulary<'a> {
    pub indices: &'a [TargetWordIndices],
    /// One more than the largest index.
    pub index_count: u32,
}

impl HeadLayout {
    #[inline(always)]
    fn get_block_start(&self, vocabulary: TargetVocabulary, block: usize) -> u32 {
        let sizes = self.block_sizes[..block]
            .iter()
            .map(|&size| SPECIAL_ID_COUNT + size.min(vocabulary.index_count));
        JUMP_CLASS_COUNT as u32 + sizes.sum::<u32>()
    }

    #[inline(always)]
    fn get_embedding_index(&self, vocabulary: TargetVocabulary, block: usize, id: u32) -> u32 {
        let offset = match vocabulary.indices.get(id as usize) {
            Some(&TargetWordIndices { class, word }) => {
                SPECIAL_ID_COUNT + if word < self.block_sizes[block] { word } else { class }
            }
            None => id.saturating_sub(OOV_ID),
        };
        self.get_block_start(vocabulary, block) + offset
    }

    #[inline(always)]
    fn encode_history(
        &self,
        vocabulary: TargetVocabulary,
        history: History,
    ) -> [u32; HISTORY_LENGTH] {
        std::array::from_fn(|block| {
            self.get_embedding_index(vocabulary, block, history.words[block])
        })
    }

    fn create_config(&self, vocabulary: TargetVocabulary, width: usize) -> HeadConfig {
        let embedding_count = self.get_block_start(vocabulary, self.block_sizes.len()) as usize;
        HeadConfig { width, embedding_count, uses_last_token: false }
    }

    fn add_query(&self, batch: &mut Batch, query: DeferredQuery) {
        let (position, type_embedding_index) = (query.token as usize, query.type_embedding_index);
        batch.add_query(Some(QuerySpan {
            head: self.head,
            first: position,
            last: position,
            type_embedding_index,
        }));
        batch.add_context(&query.context);
    }

    /// Noise-contrastive estimation: a binary choice between the noise and the data.
    fn add_contrast(&self, batch: &mut Batch, class: u32, noise_weight: f32, is_gold: bool) {
        batch.add_binary_group(
            self.task,
            class,
            -(NOISE_COUNT as f32).ln(),
            [noise_weight, f32::from(is_gold)],
        );
    }
}

#[inline]
fn get_jump_class(history: History, word: TargetWord) -> u32 {
    (word.position + 1 + MAX_BACKWARD_JUMP)
        .saturating_sub(history.source_end)
        .min(JUMP_CLASS_COUNT as u32 - 1)
}

/// The query for `word` at its source position, and the word's class embedding.
#[inline]
pub(super) fn encode_word(
    vocabulary: TargetVocabulary,
    history: History,
    word: TargetWord,
) -> (DeferredQuery, u32) {
    let context = WORD_LAYOUT.encode_history(vocabulary, history);
    let query = DeferredQuery {
        token: word.position,
        type_embedding_index: get_jump_class(history, word),
        context,
    };
    (query, WORD_LAYOUT.get_embedding_index(vocabulary, HISTORY_LENGTH, word.id))
}

/// The query at the previous word's source position, and the class of the jump to that of `word`.
#[inline]
pub(super) fn encode_jump(
    vocabulary: TargetVocabulary,
    history: History,
    word: TargetWord,
) -> (DeferredQuery, u32) {
    let query = DeferredQuery {
        token: history.source_end.saturating_sub(1),
        type_embedding_index: JUMP_LAYOUT.get_block_start(vocabulary, HISTORY_LENGTH),
        context: JUMP_LAYOUT.encode_history(vocabulary, history),
    };
    (query, get_jump_class(history, word))
}

/// Visits each target word of `pair` with its history, and with its source word unless that or the
/// target word is not in the table.
fn for_each_example(pair: &EncodedPair, mut visit: impl FnMut(History, TargetWord, Option<u32>)) {
    if pair.links.is_empty() {
        return;
    }
    let mut words = Vec::from_iter(
        pair.target.iter().map(|id| TargetWord { id: id.unwrap_or(OOV_ID), position: 0 }),
    );
    assign_source_positions(
        &mut words,
        pair.links.iter().copied(),
        0,
        pair.source.len() as u32 - 1,
    );
    let mut history = History::START;
    for word in words {
        visit(history, word, pair.source[word.position as usize].filter(|_| word.id != OOV_ID));
        history.push(word);
    }
}

impl JointEncoder {
    pub fn from_corpus(labeler: &Labeler) -> Self {
        let (mut pair_counts, mut jump_counts) = (FxHashMap::default(), [1u64; JUMP_CLASS_COUNT]);
        for index in 0..labeler.bitext.source.len() {
            for_each_example(&labeler.encode_pair(index), |history, word, source| {
                jump_counts[get_jump_class(history, word) as usize] += 1;
                if let Some(source) = source {
                    *pair_counts.entry((source, word.id)).or_default() += 1;
                }
            });
        }
        let table = labeler.table;
        let sizes = [table.source_vocabulary_len(), table.target_vocabulary_len()];
        let hash_word = |id: u32| [stable_hash(table.target_word(id).as_bytes()), id.into()];
        let mut word_hashes = Vec::from_iter((0..sizes[1] as u32).map(hash_word));
        word_hashes.sort_unstable();
        let jump_total = jump_counts.iter().sum::<u64>() as f32;
        Self {
            word_hashes,
            affiliations: AffiliationCounts::new(pair_counts, sizes),
            jump_log_priors: jump_counts.map(|count| (count as f32 / jump_total).ln()),
        }
    }

    pub fn create_head_configs(
        vocabulary: TargetVocabulary,
        [word_width, jump_width]: [usize; 2],
    ) -> [HeadConfig; 2] {
        [
            WORD_LAYOUT.create_config(vocabulary, word_width),
            JUMP_LAYOUT.create_config(vocabulary, jump_width),
        ]
    }

    pub(super) fn get_word_id(&self, word: &str) -> u32 {
        let index =
            self.word_hashes.binary_search_by_key(&stable_hash(word.as_bytes()), |entry| entry[0]);
        index.map_or(OOV_ID, |index| OOV_ID.min(self.word_hashes[index][1] as u32))
    }

    /// Adds the training examples of `pair`, whose source must be the batch's last sentence.
    /// `seed` determines their noise.
    pub fn add_examples(
        &self,
        batch: &mut Batch,
        vocabulary: TargetVocabulary,
        pair: &EncodedPair,
        seed: u64,
    ) {
        let jump_weights = self.jump_log_priors.map(|prior| NOISE_COUNT as f32 * prior.exp());
        let mut example_count = 0;
        for_each_example(pair, |mut history, word, source| {
            example_count += 1;
            let random_bits = mix(seed, example_count);
            let available_count =
                (random_bits >> 32) % (TRUNCATION_INTERVAL * HISTORY_LENGTH as u64);
            history
                .words
                .iter_mut()
                .skip(available_count as usize)
                .for_each(|id| *id = History::UNAVAILABLE);

            let (query, gold_class) = encode_jump(vocabulary, history, word);
            JUMP_LAYOUT.add_query(batch, query);
            for (class, weight) in (0..).zip(jump_weights) {
                JUMP_LAYOUT.add_contrast(batch, class, weight, class == gold_class);
            }

            let Some(source) = source else { return };
            let (query, gold_class) = encode_word(vocabulary, history, word);
            WORD_LAYOUT.add_query(batch, query);
            let phase = f64::from(random_bits as u32) / 2f64.powi(32);
            let noise: [u32; NOISE_COUNT] =
                self.affiliations.sample_leaving_one_out(source, word.id, phase);
            for samples in
                noise.chunk_by(|left, right| left == right).filter(|samples| samples[0] != word.id)
            {
                let class = WORD_LAYOUT.get_embedding_index(vocabulary, HISTORY_LENGTH, samples[0]);
                WORD_LAYOUT.add_contrast(batch, class, samples.len() as f32, false);
            }
            let gold_noise_count = noise.iter().filter(|&&id| id == word.id).count();
            WORD_LAYOUT.add_contrast(batch, gold_class, gold_noise_count as f32, true);
        });
    }

    pub fn write(&self, writer: &mut ModelFileWriter) -> Result<()> {
        writer.write_section(WORD_HASHES_SECTION, &self.word_hashes)?;
        writer.write_section(JUMP_PRIORS_SECTION, &self.jump_log_priors)?;
        self.affiliations.write(writer)
    }

    pub fn read(model_file: &ModelFile, sizes: TableSizes) -> Result<Self> {
        let priors = model_file.read_section::<f32>(JUMP_PRIORS_SECTION)?;
        let jump_log_priors = priors[..].try_into().map_err(|_| {
            model_file.corrupted(format!(
                "section `{JUMP_PRIORS_SECTION}` has {} values, expected {JUMP_CLASS_COUNT}",
                priors.len()
            ))
        })?;
        Ok(Self {
            word_hashes: model_file.read_section(WORD_HASHES_SECTION)?.to_vec(),
            affiliations: AffiliationCounts::read(model_file, sizes.source_vocabulary_size)?,
            jump_log_priors,
        })
    }
}
