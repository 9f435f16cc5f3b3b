//! Exports the labeled instances that a corpus yields for a model, as a lexical sample.

use std::io::Write;

use polyseme_phrase_table::PhraseTable;
use polyseme_psd::{Instance, Labeler};
use polyseme_text::Bitext;
use polyseme_util::Progress;

use super::corpus::FilteredCorpus;
use super::options::Options;
use super::reading::read_corpus;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::monitor::Monitor;
use crate::preprocessing::Preprocessor;

/// Writes a line for each occurrence of a phrase of at most `max_phrase_length` words that has
/// several candidates, one of which was extracted there. Only the corpus fields of `options` apply.
pub fn write_instances(
    model: &Model,
    options: &Options,
    max_phrase_length: usize,
    monitor: &impl Monitor,
    output: &mut impl Write,
) -> Result<()> {
    let table = model.models().tables.first().map(|entry| &entry.table);
    let table =
        table.ok_or_else(|| Error::InvalidOptions("the model has no phrase table".into()))?;
    let (bitext, pair_numbers) = monitor.run_stage("Reading and aligning", |progress| {
        align_corpus(options, model.preprocessor(), progress)
    })?;
    let labeler =
        Labeler::new(table, &bitext, options.max_phrase_length.max(table.max_source_len()));

    for (index, pair_number) in pair_numbers.into_iter().enumerate() {
        let word_ids = bitext.source.sentence(index).iter();
        let words: Vec<_> = word_ids.map(|&word| bitext.source.vocab.word(word)).collect();
        let (text, mut lines) = (words.join(" "), String::new());
        labeler.for_each_instance(&labeler.encode_pair(index), |instance| {
            if instance.candidates.len() < 2 || instance.span.len() > max_phrase_length {
                return;
            }
            let mut senses = list_senses(&instance, table);
            let Some(sense) = senses.next() else { return };
            let (start, phrase) = (instance.span.start, words[instance.span.clone()].join(" "));
            lines += &format!("{phrase}\t{sense}\t{start}\t{text}\t{pair_number}");
            senses.for_each(|other| lines.extend(["\t", &other]));
            lines.push('\n');
        })?;
        output.write_all(lines.as_bytes()).map_err(Error::Output)?;
    }
    output.flush().map_err(Error::Output)
}

/// The correct translations of `instance`, shortest first.
fn list_senses(instance: &Instance, table: &PhraseTable) -> impl Iterator<Item = String> {
    let mut indices = instance.correct_indices.to_vec();
    indices.sort_by_key(|&index| (instance.candidates.get(index).words().len(), index));
    indices.into_iter().map(|index| {
        let words = instance.candidates.get(index).words().iter();
        Vec::from_iter(words.map(|&word| table.target_word(word))).join(" ")
    })
}

/// Returns the pairs that training would keep, and the number of each in the corpus, from 1.
fn align_corpus(
    options: &Options,
    preprocessor: &Preprocessor,
    progress: Progress,
) -> Result<(Bitext, Vec<usize>)> {
    let options = &Options {
        tokenized: preprocessor.is_tokenized(),
        pairs: preprocessor.settings().complete_pair_options(&options.pairs),
        ..options.clone()
    };
    if options.alignment.is_some() && !options.tokenized {
        let message = "an alignment file needs a model of tokenized text";
        return Err(Error::InvalidOptions(message.into()));
    }
    let format = options.source.resolve_format(&options.corpus, preprocessor.input_format());
    let filtered = FilteredCorpus::new(
        &mut read_corpus(options, format)?,
        preprocessor.get_tokenizers(),
        options,
    )?;
    let pair_numbers =
        (1..=filtered.mask.len()).filter(|number| filtered.mask[number - 1]).collect();
    let (mut bitext, _) = filtered.encode(preprocessor);
    if options.alignment.is_none() {
        bitext.alignments = polyseme_align::align(&bitext.source, &bitext.target, progress)?;
    }
    Ok((bitext, pair_numbers))
}
