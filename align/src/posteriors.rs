//! The probability of every link of a sentence pair, according to each direction.

use polyseme_util::simd::vectorized;

use crate::hmm::Hmm;
use crate::jumps::{JumpCounts, JumpModel};
use crate::lexicon::{Lexicon, WordParameters};
use crate::matrix::{LANES, Lanes, PaddedMatrix};
use crate::pair_table::Columns;

/// The pseudo-count for identical stems, such as those of names and numbers.
const IDENTICAL_STEM_COUNT: f32 = 1.0;

/// A model bound to the vocabularies of one corpus. Two-element arrays are source, target.
#[derive(Clone, Copy)]
pub struct AlignmentModel<'a> {
    pub lexicon: &'a Lexicon,
    pub words: &'a [Vec<WordParameters>; 2],
    /// Indexed by conditioning side. `None` selects the diagonal prior.
    pub jumps: Option<&'a [JumpModel; 2]>,
}

/// A thread's buffers, and its results for the latest pair.
#[derive(Default)]
pub struct Posteriors {
    words: [Vec<WordParameters>; 2],
    /// Indexed by conditioning side.
    hmms: [Hmm; 2],
    columns: [Columns; 2],
    /// The target words' fields, a row each, for vector instructions.
    fields: PaddedMatrix,
    stem_hashes: Vec<u32>,
    counts: PaddedMatrix,
    /// The emissions and then the posteriors of target words, with a row per source word.
    transposed: PaddedMatrix,
}

impl Posteriors {
    /// Both sides have from 1 to [`crate::window::WINDOW`] words.
    pub fn infer(
        &mut self,
        model: AlignmentModel,
        pair: [&[u32]; 2],
        jumps: Option<&mut [JumpCounts; 2]>,
    ) {
        for ((words, ids), parameters) in self.words.iter_mut().zip(pair).zip(model.words) {
            words.clear();
            words.extend(ids.iter().map(|&id| parameters[id as usize]));
        }
        vectorized(
            #[inline(always)]
            || self.infer_both_directions(model, jumps),
        );
    }

    #[inline(always)]
    fn infer_both_directions(
        &mut self,
        model: AlignmentModel,
        mut jump_counts: Option<&mut [JumpCounts; 2]>,
    ) {
        self.compute_emissions(model.lexicon);
        let Self { words, hmms, transposed, .. } = self;
        for (side, hmm) in hmms.iter_mut().enumerate() {
            let (conditioning, emitted) = (&words[side], &words[1 - side]);
            let Some(jumps) = model.jumps else {
                hmm.infer_with_diagonal_prior(conditioning, emitted);
                continue;
            };
            hmm.infer(&jumps[side], conditioning, emitted);
            if let Some(counts) = &mut jump_counts {
                hmm.count_jumps(conditioning, &mut counts[side]);
            }
        }
        transposed.transpose(&hmms[0].posteriors, words[1].len(), words[0].len());
    }

    /// The posteriors of the links between source word `position` and each target word: conditioned
    /// on the source sentence, and conditioned on the target sentence.
    #[inline(always)]
    pub fn get_source_row(&self, position: usize) -> [&[f32]; 2] {
        let len = self.words[1].len();
        [&self.transposed.row(position)[..len], &self.hmms[1].posteriors.row(position)[..len]]
    }

    #[inline(always)]
    fn compute_emissions(&mut self, lexicon: &Lexicon) {
        let [source, target] = &self.words;
        let len = target.len();
        for (level, columns) in self.columns.iter_mut().enumerate() {
            columns.set(target.iter().map(|word| word.ids[level]));
        }
        self.stem_hashes.clear();
        self.stem_hashes.extend(target.iter().map(|word| word.stem_hash));
        self.stem_hashes.resize(len.next_multiple_of(LANES), 0);
        self.fields.reset(5, len);
        for (j, &WordParameters { weights, inverse_frequencies, floor, .. }) in
            target.iter().enumerate()
        {
            let values =
                [weights[0], weights[1], inverse_frequencies[0], inverse_frequencies[1], floor];
            for (field, value) in values.into_iter().enumerate() {
                self.fields.row_mut(field)[j] = value;
            }
        }
        let [weights, stem_weights, inverse_frequencies, stem_inverse_frequencies, floors] =
            [0, 1, 2, 3, 4].map(|field| self.fields.blocks(field));

        self.counts.reset(2, len);
        self.transposed.reset(source.len(), len);
        self.hmms[1].emissions.reset(source.len(), len);
        for (i, word) in source.iter().enumerate() {
            for (level, table) in lexicon.tables().into_iter().enumerate() {
                table.gather_row(
                    word.ids[level],
                    &mut self.columns[level],
                    self.counts.blocks_mut(level),
                );
            }
            for (counts, stem_hashes) in
                self.counts.blocks_mut(1).iter_mut().zip(self.stem_hashes.as_chunks::<LANES>().0)
            {
                let bonus = Lanes::from_fn(|lane| {
                    if stem_hashes[lane] == word.stem_hash { IDENTICAL_STEM_COUNT } else { 0.0 }
                });
                *counts = counts.zip(bonus, |count, bonus| count + bonus);
            }
            let (target_emissions, source_emissions) =
                (self.transposed.blocks_mut(i), self.hmms[1].emissions.blocks_mut(i));
            for block in 0..target_emissions.len() {
                let (word_count, stem) =
                    (self.counts.blocks(0)[block], self.counts.blocks(1)[block]);
                let multiply = |count, factor| count * factor;
                target_emissions[block] = word_count.zip(inverse_frequencies[block], multiply).zip(
                    stem.zip(stem_inverse_frequencies[block], multiply),
                    |word_count, stem| {
                        word_count * word.weights[0] + stem * word.weights[1] + word.floor
                    },
                );
                source_emissions[block] = word_count
                    .zip(weights[block], multiply)
                    .zip(stem.zip(stem_weights[block], multiply), |word_count, stem| {
                        word_count * word.inverse_frequencies[0]
                            + stem * word.inverse_frequencies[1]
                    })
                    .zip(floors[block], |score, floor| score + floor);
            }
        }
        self.hmms[0].emissions.transpose(&self.transposed, source.len(), len);
    }
}
