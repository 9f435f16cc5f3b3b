//! Writes a model as ARPA.

use std::fmt::Write as _;
use std::io::Write;
use std::path::Path;

use polyseme_storage::{Error, Result, WithPath};
use polyseme_text::Vocab;
use rayon::prelude::*;

use crate::model::LanguageModel;
use crate::{format, listing, markers};

impl LanguageModel {
    /// Writes ARPA to `writer`. `name` identifies the output in error messages.
    ///
    /// `escape_word` escapes words for the program that will read the file. An ordinary word that
    /// still equals a marker is written as `&lt;s&gt;` and so on.
    pub fn write_arpa(
        &self,
        mut writer: impl Write,
        name: impl AsRef<Path>,
        escape_word: impl Fn(&str) -> String,
    ) -> Result<()> {
        let listing = self.model_file.read_section::<u8>(format::LISTING_SECTION)?;
        if listing.is_empty() && self.counts()[1..].iter().any(|&count| count > 0) {
            let message = "a model from a KenLM probing file cannot be written as ARPA, because \
                           that format stores only n-gram hashes; use the original ARPA file";
            return Err(Error::Invalid(message.into()));
        }
        let spellings = self.assign_spellings(escape_word);
        let mut write = |text: &str| writer.write_all(text.as_bytes()).with_path(&name);
        write("\\data\\\n")?;
        let get_runs =
            |order| Vec::from_iter(listing::split_runs(&listing).filter(|run| run.0 == order));
        write(&format!("ngram 1={}\n", spellings.len()))?;
        for order in 2..=self.order() {
            // A duplicate n-gram of the source file is stored once, but listed each time.
            let count: usize =
                get_runs(order).par_iter().map(|run| listing::decode_ngrams(run.1).count()).sum();
            write(&format!("ngram {order}={count}\n"))?;
        }
        write("\n\\1-grams:\n")?;
        write(&self.format_ngrams(1, (0..spellings.len() as u32).map(|id| [id]), &spellings)?)?;
        for order in 2..=self.order() {
            write(&format!("\n\\{order}-grams:\n"))?;
            for runs in get_runs(order).chunks(8 * rayon::current_num_threads()) {
                let format_run =
                    |&(_, run)| self.format_ngrams(order, listing::decode_ngrams(run), &spellings);
                let texts = runs.par_iter().map(format_run).collect::<Result<Vec<_>>>()?;
                texts.iter().try_for_each(|text| write(text))?;
            }
        }
        write("\n\\end\\\n")
    }

    /// A distinct spelling for each id.
    fn assign_spellings(&self, escape_word: impl Fn(&str) -> String) -> Vec<String> {
        let escape_word =
            |word: &str| if word.ends_with(' ') { word.into() } else { escape_word(word) };
        let mut spellings: Vec<String> = self.vocab.iter().map(escape_word).collect();
        let mut used_spellings = Vocab::default();
        spellings.iter().for_each(|spelling| _ = used_spellings.intern(spelling));
        for spelling in &mut spellings {
            if let Some(mut escaped) = markers::escape(spelling) {
                while used_spellings.id(&escaped).is_some() {
                    escaped = escaped.replace('&', "&amp;");
                }
                *spelling = escaped;
            }
            spelling.truncate(spelling.trim_end_matches(' ').len());
        }
        spellings
    }

    fn format_ngrams<const N: usize>(
        &self,
        order: usize,
        ngrams: impl Iterator<Item = [u32; N]>,
        spellings: &[String],
    ) -> Result<String> {
        let corrupted = || {
            self.model_file.corrupted("an n-gram in section `listing` is missing from the tables")
        };
        let ngrams: Vec<_> = ngrams.collect();
        // A separate loop lets the cache misses of these lookups overlap.
        let weights: Vec<_> =
            ngrams.iter().map(|ngram| self.find_weights(&ngram[..order])).collect();
        let mut text = String::new();
        for (ngram, weights) in ngrams.iter().zip(weights) {
            let weights = weights.ok_or_else(corrupted)?;
            _ = write!(text, "{}", weights.prob);
            for (index, &id) in ngram[..order].iter().rev().enumerate() {
                text.push(if index == 0 { '\t' } else { ' ' });
                text.push_str(spellings.get(id as usize).ok_or_else(corrupted)?);
            }
            if order < self.order() {
                _ = write!(text, "\t{}", weights.backoff);
            }
            text.push('\n');
        }
        Ok(text)
    }
}
