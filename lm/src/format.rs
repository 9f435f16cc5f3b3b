//! The sections of the binary model file.

use polyseme_storage::model_file::FileFormat;
use serde::{Deserialize, Serialize};

pub const FORMAT: FileFormat = FileFormat { name: "language model", tag: *b"n-grams ", version: 2 };
/// The first version whose header is followed by whether the tables are quantized.
pub const QUANTIZATION_VERSION: u32 = 2;
pub const WORDS_SECTION: &str = "words";
pub const UNIGRAMS_SECTION: &str = "1-grams";
pub const LISTING_SECTION: &str = "listing";

#[derive(Serialize, Deserialize)]
pub struct Header {
    /// N-grams per order.
    pub counts: Vec<usize>,
    /// Home buckets per order, from the bigrams up.
    pub home_counts: Vec<usize>,
}

pub fn format_table_name(order: usize) -> String {
    format!("{order}-grams")
}
