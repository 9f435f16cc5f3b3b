//! Word alignments from the user's file, and their checkpoint between stages.

use std::path::Path;

use polyseme_storage::Error;
use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter};
use polyseme_text::{Alignments, Link, Text, parse_links};

use crate::error::Result;

const FORMAT: FileFormat = FileFormat { name: "word alignment", tag: *b"links   ", version: 1 };

/// Parses the lines of `text` whose `mask` entry is true. `lengths` holds each pair's source and
/// target word count.
pub fn parse_alignments(
    path: &Path,
    text: &Text,
    lengths: &[(usize, usize)],
    mask: &[bool],
) -> Result<Alignments> {
    let (mut alignments, mut links) = (Alignments::default(), Vec::new());
    for (index, line) in text.lines().enumerate().filter(|&(index, _)| mask[index]) {
        let (source_length, target_length) = lengths[index];
        parse_links(line, source_length, target_length, &mut links)
            .map_err(|message| Error::line(path, index + 1, message))?;
        alignments.push(links.iter().copied());
    }
    if alignments.items().is_empty() {
        return Err(Error::file(path, "the file has no alignment links").into());
    }
    Ok(alignments)
}

pub fn save_alignments(alignments: &Alignments, path: &Path) -> Result<()> {
    let counts: Vec<_> = alignments.iter().map(|links| links.len() as u32).collect();
    let mut writer = ModelFileWriter::create(path, &FORMAT)?;
    writer.write_section("counts", &counts)?;
    writer.write_section("links", alignments.items())?;
    writer.finish()?;
    Ok(())
}

pub fn load_alignments(path: &Path) -> Result<Alignments> {
    let file = ModelFile::open(path, &FORMAT)?;
    let (counts, links) =
        (file.read_section::<u32>("counts")?, file.read_section::<Link>("links")?);
    let mut rest = &links[..];
    let rows = counts.iter().map(|&count| Some(rest.split_off(..count as usize)?.iter().copied()));
    let alignments = rows.collect::<Option<_>>();
    Ok(alignments
        .ok_or_else(|| file.corrupted("section `links` is shorter than `counts` states"))?)
}
