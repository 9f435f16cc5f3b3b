//! Searches the `fst` that maps each page's first phrase to the page index.
//!
//! The outputs along a path of an `fst` sum to the minimum value of the keys with that prefix. Page
//! indices increase with their keys, so that sum is the first page whose key has the prefix.

use fst::raw::{Fst, Node};
use polyseme_storage::model_file::Section;

pub type Index = Fst<Section<u8>>;

/// The big-endian bytes of `word`, so that keys sort by word id.
#[inline]
pub fn encode_key_word(word: u32, id_width: usize) -> impl Iterator<Item = u8> {
    word.to_be_bytes().into_iter().skip(4 - id_width)
}

/// The location of the prefix consumed so far, if the table contains it.
pub enum PrefixLocation {
    /// It is the first phrase of this page.
    StartOf(usize),
    /// It can only be in this page. A later page starts with a longer phrase.
    Within(Option<usize>),
    /// It and all its extensions can only be in this page. The search ends.
    AllWithin(Option<usize>),
}

pub struct IndexCursor<'a> {
    index: &'a Index,
    node: Node<'a>,
    first_page: usize,
}

impl<'a> IndexCursor<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, node: index.root(), first_page: 0 }
    }

    #[inline]
    pub fn advance(&mut self, word: u32, id_width: usize) -> PrefixLocation {
        for byte in encode_key_word(word, id_width) {
            match self.node.find_input(byte) {
                Some(transition) => self.follow_transition(transition),
                None => return PrefixLocation::AllWithin(self.find_last_page_before(byte)),
            }
        }
        if self.node.is_final() {
            PrefixLocation::StartOf(self.first_page)
        } else {
            PrefixLocation::Within(self.first_page.checked_sub(1))
        }
    }

    #[inline]
    fn follow_transition(&mut self, transition: usize) {
        let transition = self.node.transition(transition);
        self.first_page += transition.out.value() as usize;
        self.node = self.index.node(transition.addr);
    }

    /// The last page whose key sorts before the consumed bytes followed by `byte`.
    fn find_last_page_before(&mut self, byte: u8) -> Option<usize> {
        let (mut lower, mut upper) = (0, self.node.len());
        while lower < upper {
            let middle = (lower + upper) / 2;
            if self.node.transition(middle).inp < byte {
                lower = middle + 1;
            } else {
                upper = middle;
            }
        }
        if lower < self.node.len() {
            return (self.first_page + self.node.transition(lower).out.value() as usize)
                .checked_sub(1);
        }
        while let Some(last) = self.node.len().checked_sub(1) {
            self.follow_transition(last);
        }
        self.node.is_final().then_some(self.first_page)
    }
}
