//! `polyseme tokenize`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use polyseme_text::{Language, Lines, Tokenizer, split_words};
use rayon::prelude::*;

const LINES_PER_TASK: usize = 128;

/// Split raw text into tokens, or join tokens into text
///
/// `￭` marks a missing space beside a token and `▁` an extra one, so joining restores the text.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme tokenize --lang fr < text.fr > tokens.fr")]
pub struct Args {
    /// One sentence per line
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The language, such as en, fr or zh [default: from the file name]
    #[arg(short, long, value_name = "L")]
    lang: Option<Language>,
    /// Join tokens into text
    #[arg(short, long)]
    detokenize: bool,
}

pub fn run(args: Args) -> Result<()> {
    let language = args.lang.or_else(|| Language::from_file_name(&args.input));
    let tokenizer = Tokenizer::new(&language.unwrap_or_else(Language::undetermined));
    let convert_lines = |lines: &[&str]| {
        let mut text = String::with_capacity(lines.iter().map(|line| line.len() * 5 / 4).sum());
        for line in lines {
            if args.detokenize {
                text += &tokenizer.detokenize(&split_words(line).collect::<Vec<_>>());
            } else {
                tokenizer.tokenize(line, &mut text);
            }
            text.push('\n');
        }
        text
    };
    let (mut input, mut output) = (Lines::open(&args.input)?, io::stdout().lock());
    while let Some(block) = input.next_block()? {
        let lines: Vec<_> = block.lines().map(|(_, line)| line).collect();
        let texts: Vec<_> = lines.par_chunks(LINES_PER_TASK).map(convert_lines).collect();
        texts.iter().try_for_each(|text| output.write_all(text.as_bytes()))?;
    }
    Ok(())
}
