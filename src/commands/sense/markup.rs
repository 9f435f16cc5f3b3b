//! `polyseme sense markup`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use polyseme::Request;
use polyseme::moses::SenseExporter;
use polyseme_text::Lines;

use crate::commands::arguments::create_count_parser;
use crate::commands::source::SourceArgs;
use crate::commands::streaming::{Output, print_sentences};
use crate::commands::system::SystemArgs;

/// Write WSD predictions into the text as Pharaoh's XML markup
///
/// Each word with a choice of translations becomes <n english="a||b" prob="0.7||0.3">word</n>.
/// The text is tokenised and escaped to match the files of `export`.
#[derive(clap::Args)]
#[command(after_help = "Example:
  polyseme export model -o exported
  polyseme sense markup model test.fr | polyseme -f exported/moses.ini -xml-input inclusive")]
pub struct Args {
    #[command(flatten)]
    system: SystemArgs,
    /// The text to mark
    #[arg(default_value = "-")]
    input: PathBuf,
    #[command(flatten)]
    source: SourceArgs,
    /// The maximum number of translations per word
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = create_count_parser(1000))]
    candidates: usize,
}

pub fn run(args: Args) -> Result<()> {
    let selected = args.system.open()?;
    let (translator, exporter) =
        (selected.create_translator()?, SenseExporter::new(&selected.model));
    ensure!(
        !translator.decoder().models().extensions.scorers.is_empty(),
        "there are no predictions to write; use a model with a sense model, and not `--sense none`"
    );
    let lines = Lines::open(&args.input)?;
    let sentences = translator.preprocessor().read_sentences(lines, &args.source.to_options())?;
    print_sentences(Output::default(), sentences, "", move |_, source| {
        Ok(exporter.format_markup(&translator, &Request::new(source), args.candidates)? + "\n")
    })
}
