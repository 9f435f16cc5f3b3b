//! `polyseme sense table`

use anyhow::Result;
use polyseme::Request;
use polyseme::moses::SenseExporter;

use crate::commands::progress::log_message;
use crate::commands::source::{SourceArgs, open_sentence_argument};
use crate::commands::streaming::{Output, print_sentences};
use crate::commands::system::SystemArgs;

/// Write a sentence's dynamic phrase table in Moses' format
///
/// After the table's own scores come the sense scorer's, as probabilities in this context.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme sense table model \"Turn right at the bank.\"")]
pub struct Args {
    #[command(flatten)]
    system: SystemArgs,
    /// The sentence, or `-` for those of standard input, with a blank line between their tables
    sentence: String,
    #[command(flatten)]
    source: SourceArgs,
    /// Write each source word as word@position, so that a repeated phrase has scores for each occurrence
    #[arg(long)]
    positions: bool,
}

pub fn run(args: Args) -> Result<()> {
    let selected = args.system.open()?;
    let (translator, exporter) =
        (selected.create_translator()?, SenseExporter::new(&selected.model));
    let lines = open_sentence_argument(&args.sentence)?;
    let sentences = translator.preprocessor().read_sentences(lines, &args.source.to_options())?;
    print_sentences(Output::default(), sentences, "\n", move |_, source| {
        let table = exporter.format_table(&translator, &Request::new(source), args.positions)?;
        if table.omits_repeats {
            log_message(
                "A repeated phrase has the scores of its first occurrence; --positions lists all",
            );
        }
        Ok(table.text)
    })
}
