//! `polyseme translate`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValue, TypedValueParser};
use polyseme::catalog::{Catalog, CatalogFormat};
use polyseme::moses::format_n_best_list;
use polyseme::preprocessing::MarkupMode;
use polyseme::translator::TranslateOptions;
use polyseme::{Request, Response, Translator};
use polyseme_decoder::{MAX_N_BEST, NBest};
use polyseme_storage::OverwritePolicy;
use polyseme_text::Lines;

use super::arguments::{create_count_parser, create_enum_parser};
use super::catalog::fill_catalog;
use super::progress::log_warning;
use super::source::SourceArgs;
use super::streaming::{Output, SkippedSentences, print_sentences};
use super::system::SystemArgs;

/// Translate text, one sentence per line, or fill a gettext PO or XLIFF file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  polyseme translate model test.fr > test.en
  polyseme translate model fr.po -o filled/fr.po --glossary terms.csv
  echo 'Bonjour !' | polyseme translate model --sense none --format json")]
pub struct Args {
    #[command(flatten)]
    system: SystemArgs,
    /// The text or catalogue to translate
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Replace the -o file if it exists
    #[arg(long, requires = "output")]
    force: bool,
    /// Terms and the translations to enforce, as TSV, CSV or TBX. See docs/translators.md
    #[arg(long, value_name = "FILE")]
    glossary: Option<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
    /// Write the N best different translations of each line, with their feature values
    #[arg(long, value_name = "N", value_parser = create_count_parser(MAX_N_BEST))]
    n_best: Option<usize>,
    #[arg(long, default_value = "text", default_value_if("spans", "true", "json"))]
    format: Format,
    /// In JSON, list every span's candidates with their probabilities, for `compare`
    #[arg(long)]
    spans: bool,
    /// Read tags such as <n translation="house">maison</n>, <wall/> and <zone>
    #[arg(long, value_name = "MODE", default_value = "pass-through", value_parser = create_markup_parser())]
    xml_input: MarkupMode,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// The translation alone; with --n-best, lines of `id ||| text ||| features ||| score`
    Text,
    /// One object per line, with the score, feature values and segmentation
    Json,
}

fn create_markup_parser() -> impl TypedValueParser<Value = MarkupMode> {
    create_enum_parser(MarkupMode::ALL.map(|mode| {
        let help = match mode {
            MarkupMode::PassThrough => "Tags are ordinary text",
            MarkupMode::Ignore => "Tags are removed; walls and zones apply, translations do not",
            MarkupMode::Inclusive => "Marked translations compete with the model's",
            MarkupMode::Exclusive => "Marked translations replace the model's",
            MarkupMode::Constraint => {
                "The model's longer phrases stay if they contain the marked translation"
            }
        };
        (mode, PossibleValue::new(mode.name()).help(help))
    }))
}

pub fn run(args: Args) -> Result<()> {
    let output = create_output(&args)?;
    let selected = args.system.open()?;
    let translator =
        selected.create_translator()?.with_glossary_file(args.glossary.as_deref(), log_warning)?;
    let (mut lines, source_options) = (Lines::open(&args.input)?, args.source.to_options());
    if source_options.format.is_none()
        && let Some(format) = CatalogFormat::detect(&mut lines)?
    {
        ensure!(
            args.format == Format::Text
                && args.n_best.is_none()
                && args.xml_input == MarkupMode::PassThrough
                && source_options.documents.is_none(),
            "{} is a catalogue, to which --format, --spans, --n-best, --xml-input and --docs do not apply",
            lines.path().display()
        );
        return fill_catalog(&translator, &Catalog::read(lines, format)?, output);
    }
    translate_lines(translator, lines, args, output)
}

/// An earlier output may have been corrected since, so only `--force` replaces it.
fn create_output(args: &Args) -> Result<Output> {
    let (path, documents) = (&args.output, args.source.to_options().documents);
    let inputs = Vec::from_iter([&args.input].into_iter().chain(&args.glossary).chain(&documents));
    let stdin_count = inputs.iter().filter(|input| input.as_os_str() == "-").count();
    ensure!(stdin_count <= 1, "only one input can be `-`, standard input");
    OverwritePolicy::new(args.force).with_inputs(inputs).check_not_input(path)?;
    let has_contents =
        path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0);
    ensure!(
        args.force || !has_contents || path.as_os_str() == "-",
        "{} exists; choose another -o, or pass --force to replace it",
        path.display()
    );
    Output::create(path)
}

fn translate_lines(translator: Translator, lines: Lines, args: Args, output: Output) -> Result<()> {
    let sentences = translator.preprocessor().read_sentences(lines, &args.source.to_options())?;
    let options = TranslateOptions {
        n_best: args.n_best.map(|count| NBest { count, distinct: true }),
        spans: args.spans && args.format == Format::Json,
        confidence: args.format == Format::Json,
        ..TranslateOptions::default()
    };
    let (path, skipped) = (sentences.path().to_owned(), SkippedSentences::default());
    let reporter = skipped.clone();
    print_sentences(output, sentences, "", move |id, source| {
        let request = Request { source, markup: args.xml_input.into(), options };
        let response = match translator.translate_with(&request) {
            // An empty output line keeps the later lines aligned with their input.
            Err(error) if error.is_sentence_limit() => {
                reporter.report(&error.at_line(&path, request.source.line_number));
                translator.translate_with(&Request { source: "".into(), ..request })?
            }
            result => result?,
        };
        Ok(format_response(response, id, args.format))
    })?;
    skipped.check()
}

fn format_response(mut response: Response, id: usize, format: Format) -> String {
    if format == Format::Text {
        response.remove_line_breaks();
    }
    match format {
        Format::Json => serde_json::to_string(&response).expect("a response serializes") + "\n",
        Format::Text if response.n_best.is_empty() => response.best.text + "\n",
        Format::Text => format_n_best_list(id, &response),
    }
}
