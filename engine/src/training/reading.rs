//! Reads a corpus together with the files that describe it line by line.

use std::path::{Path, PathBuf};

use polyseme_text::{Language, Lines, PairOptions, Pairs, Text};

use super::options::{CorpusFiles, Options};
use super::origins::PairOrigins;
use super::word_list::read_word_list;
use crate::error::{Error, Result};
use crate::input::{DocumentReader, InputFormat, SourceReader, SourceSentence, TagDetector};

/// A corpus before preprocessing.
pub struct RawCorpus {
    pub pairs: Pairs,
    pub origins: PairOrigins,
    /// The pairs of those corpora that become the translation memory.
    pub memory_sides: [Text; 2],
    /// The alignment file's path and lines.
    pub alignment: Option<(PathBuf, Text)>,
    /// The source sentences with their annotations; empty for plain text.
    pub annotated_sentences: Vec<SourceSentence>,
    /// Each pair's document id; empty if there are no documents.
    pub document_ids: Vec<Option<u32>>,
}

/// Reads all files concurrently, as each may need decompressing.
pub fn read_corpus(options: &Options, format: InputFormat) -> Result<RawCorpus> {
    if options.list_inputs().filter(|&path| path == Path::new("-")).count() > 1 {
        return Err(Error::InvalidOptions("only one input can be `-`, standard input".into()));
    }
    std::thread::scope(|scope| {
        let alignment_reader = options.alignment.as_ref().map(|path| {
            scope.spawn(move || Text::read(Lines::open(path)?).map(|text| (path.clone(), text)))
        });
        let mut corpus = match format {
            InputFormat::Text => read_plain_corpus(options)?,
            _ => read_annotated_corpus(options, format)?,
        };
        append_extra_pairs(&mut corpus, options)?;
        let alignment =
            alignment_reader.map(|reader| reader.join().expect("reading does not panic"));
        let mut alignment = alignment.transpose()?;
        if let Some((_, text)) = &mut alignment {
            text.trim_blank_lines(corpus.pairs.sides[0].len());
        }
        Ok(RawCorpus { alignment, ..corpus })
    })
}

/// Appends the extra corpora and the word lists, and records each pair's origin.
fn append_extra_pairs(raw: &mut RawCorpus, options: &Options) -> Result<()> {
    let get_weight = |index: usize| Some(options.corpus_weights.get(index).copied().unwrap_or(1.0));
    raw.origins.push(raw.pairs.sides[0].len(), get_weight(0));
    let mut add_to_memory = |pairs: &Pairs| {
        if options.translation_memory || pairs.is_translation_memory {
            let sides = raw.memory_sides.iter_mut().zip(&pairs.sides);
            sides.for_each(|(text, more)| text.append(more.clone()));
        }
    };
    add_to_memory(&raw.pairs);
    if options.extra_corpora.is_empty() && options.word_lists.is_empty() {
        return Ok(());
    }
    if options.alignment.is_some() || !raw.document_ids.is_empty() {
        let message = "alignments, annotations and documents describe one corpus, so they cannot be combined with further corpora or word lists";
        return Err(Error::InvalidOptions(message.into()));
    }
    let pair_options = PairOptions { languages: raw.pairs.languages.clone(), columns: None };
    let read_list = |path: &PathBuf| read_word_list(path, &pair_options, &raw.pairs.sides);
    let word_lists = options.word_lists.iter().map(read_list).collect::<Result<Vec<_>>>()?;
    let mut append_pairs = |path: &Path, pairs: Pairs, weight| {
        if pairs.sides[0].is_empty() {
            let message = "the file has no pairs".into();
            return Err(Error::InvalidCorpus { path: path.into(), message });
        }
        raw.origins.push(pairs.sides[0].len(), weight);
        raw.pairs.sides.iter_mut().zip(pairs.sides).for_each(|(text, more)| text.append(more));
        Ok(())
    };
    for (index, CorpusFiles { corpus, target }) in options.extra_corpora.iter().enumerate() {
        let [source_language, target_language] = &pair_options.languages;
        let language = target.as_ref().and_then(|_| Language::from_file_name(corpus));
        if language.is_some() && language == *target_language && language != *source_language {
            let message =
                "its name says that it is in the target language; give the source file first"
                    .into();
            return Err(Error::InvalidCorpus { path: corpus.clone(), message });
        }
        let pairs = Pairs::open(corpus, target.as_deref(), &pair_options)?;
        add_to_memory(&pairs);
        append_pairs(corpus, pairs, get_weight(index + 1))?;
    }
    for (path, pairs) in options.word_lists.iter().zip(word_lists) {
        append_pairs(path, pairs, None)?;
    }
    Ok(())
}

fn read_plain_corpus(options: &Options) -> Result<RawCorpus> {
    let path = &options.corpus;
    let pairs = Pairs::open(path, options.target.as_deref(), &options.pairs)?;
    if options.source.format.is_none() {
        let mut detector = TagDetector::default();
        pairs.sides[0].lines().try_for_each(|line| detector.add_line(line, path))?;
        detector.check(path)?;
    }
    let (mut document_ids, pair_count) = (Vec::new(), pairs.sides[0].len());
    if let Some(documents_path) = &options.source.documents {
        let mut documents = DocumentReader::open(documents_path)?;
        for _ in 0..pair_count {
            document_ids.push(Some(documents.read_id(path)?));
        }
        documents.finish(path, pair_count)?;
    }
    Ok(RawCorpus {
        pairs,
        origins: PairOrigins::default(),
        memory_sides: Default::default(),
        alignment: None,
        annotated_sentences: Vec::new(),
        document_ids,
    })
}

fn read_annotated_corpus(options: &Options, format: InputFormat) -> Result<RawCorpus> {
    let source = options.corpus.as_path();
    let create_error = |message| Error::InvalidCorpus { path: source.into(), message };
    let target = options.target.as_deref().ok_or_else(|| {
        create_error("the source is annotated, so its translations need their own file".into())
    })?;
    let read_source = || -> Result<Vec<_>> {
        SourceReader::new(Lines::open(source)?, &options.source, format, options.tokenized)?
            .collect()
    };
    let (sentences, target_text) = std::thread::scope(|scope| {
        let target_reader = scope.spawn(|| Text::read(Lines::open(target)?));
        (read_source(), target_reader.join().expect("reading does not panic"))
    });
    let (sentences, mut target_text) = (sentences?, target_text?);
    target_text.trim_blank_lines(sentences.len());
    if sentences.len() != target_text.len() {
        return Err(create_error(format!(
            "the file has {} sentences but {} has {} lines; the counts must match",
            sentences.len(),
            target.display(),
            target_text.len()
        )));
    }
    let mut languages = options.pairs.languages.clone();
    for (language, path) in languages.iter_mut().zip([source, target]) {
        *language = language.take().or_else(|| Language::from_file_name(path));
    }
    let sides = [sentences.iter().map(|sentence| sentence.text.as_str()).collect(), target_text];
    Ok(RawCorpus {
        pairs: Pairs { sides, languages, ..Pairs::default() },
        origins: PairOrigins::default(),
        memory_sides: Default::default(),
        alignment: None,
        document_ids: sentences.iter().map(|sentence| sentence.document_id).collect(),
        annotated_sentences: sentences,
    })
}
