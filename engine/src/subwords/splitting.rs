//! A corpus whose rare words are split into pieces.

use polyseme_text::{Corpus, Segmenter, Vocab, WordShape, fold_spelling};
use polyseme_util::Ragged;

/// How finely words are split.
#[derive(Clone, Copy)]
pub struct Granularity {
    /// The least number of word types in which a piece occurs.
    pub min_piece_count: f64,
    /// More frequent words stay whole.
    pub max_word_count: usize,
}

/// Splits one corpus at increasing granularities.
pub struct WordSplitter<'a> {
    corpus: &'a Corpus,
    word_counts: Vec<usize>,
    /// The folded spellings of the plain words.
    forms: Vocab,
    segmenter: Segmenter,
}

/// The pieces of each word of a vocabulary.
pub struct Splits {
    pub pieces: Vocab,
    /// By word id.
    pub piece_ids: Ragged<u32>,
}

/// The key of an affix before a name. Folded substrings contain no hyphen.
pub fn format_prefix_key(prefix: &str) -> String {
    fold_spelling(prefix) + "-"
}

impl<'a> WordSplitter<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        let mut forms = Vocab::default();
        for word in corpus.vocab.iter().filter(|word| WordShape::classify(word) == WordShape::Plain)
        {
            forms.intern(&fold_spelling(word));
        }
        Self {
            corpus,
            word_counts: corpus.count_words(),
            segmenter: Segmenter::new(forms.iter()),
            forms,
        }
    }

    /// `granularity.min_piece_count` must not decrease from call to call.
    pub fn split_words(&mut self, granularity: Granularity) -> Splits {
        self.segmenter.prune(granularity.min_piece_count);
        let (mut pieces, mut piece_ids) = (Vocab::default(), Ragged::default());
        for (word, &count) in self.corpus.vocab.iter().zip(&self.word_counts) {
            match WordShape::classify(word) {
                WordShape::Opaque => piece_ids.push([pieces.intern(word)]),
                WordShape::Prefixed { prefix, name } => {
                    piece_ids.push(
                        [format_prefix_key(prefix), fold_spelling(name)]
                            .map(|piece| pieces.intern(&piece)),
                    );
                }
                WordShape::Plain => {
                    let form = fold_spelling(word);
                    let form_id =
                        self.forms.id(&form).filter(|_| count <= granularity.max_word_count);
                    match form_id.map(|id| self.segmenter.segment(id as usize)) {
                        Some(ranges) if !ranges.is_empty() => {
                            piece_ids
                                .push(ranges.into_iter().map(|range| pieces.intern(&form[range])));
                        }
                        _ => piece_ids.push([pieces.intern(&form)]),
                    }
                }
            }
        }
        Splits { pieces, piece_ids }
    }
}

impl Splits {
    /// Returns, for each piece of the split sentence, the position of its word in `words`.
    pub fn list_word_positions(&self, words: &[u32]) -> Vec<u16> {
        let piece_counts = words.iter().map(|&word| self.piece_ids[word as usize].len());
        (0..)
            .zip(piece_counts)
            .flat_map(|(position, count)| std::iter::repeat_n(position, count))
            .collect()
    }

    pub fn apply(&self, corpus: &Corpus) -> Corpus {
        let sentences = corpus.sentences.iter().map(|words| {
            words.iter().flat_map(|&word| self.piece_ids[word as usize].iter().copied())
        });
        Corpus { vocab: self.pieces.clone(), sentences: sentences.collect() }
    }
}
