//! The files that a decoding run writes. As in Moses, each grows sentence by sentence.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use polyseme_storage::{OutputKind, OverwritePolicy, WithPath};

use crate::error::Result;
use crate::parameters::Parameters;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stream {
    Best,
    NBest,
    Alignment,
    Graph,
    Unknown,
}

type LineTest = fn(&str) -> bool;

/// Each optional stream with its flag, its description, and a test for its first line.
const STREAMS: [(Stream, &str, &str, LineTest); 4] = [
    (Stream::NBest, "n-best-list", "n-best list", is_n_best_line),
    (Stream::Alignment, "alignment-output-file", "decoder's alignment list", is_alignment_line),
    (Stream::Graph, "output-search-graph", "search graph", |line| line.contains(" hyp=0 stack=0")),
    (Stream::Unknown, "output-unknowns", "list of unknown words", |line| {
        line.is_empty() || line.ends_with(' ')
    }),
];

fn is_n_best_line(line: &str) -> bool {
    let fields = Vec::from_iter(line.split("|||").map(str::trim));
    matches!(fields[..], [id, _, _, score, ..] if id.parse::<i64>().is_ok() && score.parse::<f32>().is_ok())
}

fn is_alignment_line(line: &str) -> bool {
    line.bytes().all(|byte| byte.is_ascii_digit() || b"- ".contains(&byte))
        && (line.is_empty() || line.ends_with(' '))
}

/// The requested streams with their paths. `None` is standard output.
pub(crate) fn list_streams(parameters: &Parameters) -> Result<Vec<(Stream, Option<PathBuf>)>> {
    let mut streams = Vec::new();
    for (stream, flag, ..) in STREAMS {
        if let Some(path) = parameters.get::<PathBuf>(flag)? {
            let is_standard_output = path == Path::new("-") || path == Path::new("/dev/stdout");
            streams.push((stream, (!is_standard_output).then_some(path)));
        }
    }
    // An n-best list on standard output replaces the translations.
    if !streams.contains(&(Stream::NBest, None)) {
        streams.push((Stream::Best, None));
    }
    Ok(streams)
}

/// Fails if a stream would overwrite an input, another stream, or a file of another kind.
pub(crate) fn check_streams(
    streams: &[(Stream, Option<PathBuf>)],
    policy: &OverwritePolicy,
) -> Result<()> {
    for (stream, path) in streams {
        let kind = STREAMS.iter().find(|(other, ..)| other == stream);
        if let Some((path, &(_, _, name, is_first_line))) = path.as_ref().zip(kind) {
            let kind = OutputKind::new(name, move |prefix| {
                is_first_line(String::from_utf8_lossy(prefix).lines().next().unwrap_or_default())
            });
            policy.check(path, &kind)?;
        }
    }
    policy.check_not_input("-")?;
    Ok(OverwritePolicy::check_distinct(
        streams.iter().map(|(_, path)| path.as_deref().unwrap_or(Path::new("-"))),
    )?)
}

/// One entry per stream; `None` is standard output.
pub struct OutputFiles(Vec<Option<(PathBuf, File)>>);

impl OutputFiles {
    pub(crate) fn create(streams: &[(Stream, Option<PathBuf>)]) -> Result<Self> {
        let create_file = |path: &PathBuf| Ok((path.clone(), File::create(path).with_path(path)?));
        let files = streams.iter().map(|(_, path)| path.as_ref().map(create_file).transpose());
        Ok(Self(files.collect::<Result<_>>()?))
    }

    /// Writes one sentence's `texts`, one per stream.
    pub fn write_texts(
        &mut self,
        texts: &[String],
        standard_output: &mut impl Write,
    ) -> Result<()> {
        for (file, text) in self.0.iter_mut().zip(texts) {
            match file {
                Some((path, file)) => file.write_all(text.as_bytes()).with_path(path)?,
                None => standard_output
                    .write_all(text.as_bytes())
                    .map_err(polyseme_engine::Error::Output)?,
            }
        }
        Ok(())
    }
}
