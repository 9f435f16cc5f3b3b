//! `polyseme update`

use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use polyseme::Model;
use polyseme::updates::update_from_corpus;

use super::progress::log_message;
use super::source::CorpusArgs;

/// Teach a model new translations at once, without training again
///
/// Each source segment then comes back as translated, and its phrases serve other sentences.
/// Tuned weights stay valid, and training into the same directory keeps the updates.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  polyseme update model corrected.en corrected.sw
  echo 'Save file ||| Hifadhi faili' | polyseme update model -
  polyseme update model --list
  polyseme update model --remove 3,7")]
pub struct Args {
    /// A directory made by `train` or `import`
    model: PathBuf,
    /// The source text, a segment per line; or both sides, in any corpus format of `train`
    #[arg(required_unless_present_any = ["list", "remove"], conflicts_with_all = ["list", "remove"])]
    corpus: Option<PathBuf>,
    /// The translations, line by line
    #[arg(value_name = "TGT", conflicts_with = "columns")]
    target: Option<PathBuf>,
    #[command(flatten)]
    corpus_options: CorpusArgs,
    /// Print the model's updates, oldest first, as JSON lines with their ids
    #[arg(long, conflicts_with = "remove")]
    list: bool,
    /// Delete the updates with these ids
    #[arg(long, value_name = "ID", num_args = 1.., value_delimiter = ',')]
    remove: Vec<u64>,
}

pub fn run(args: Args) -> Result<()> {
    let model = Model::open(&args.model)?;
    if let Some(corpus) = &args.corpus {
        let options = args.corpus_options.to_options();
        let summary = update_from_corpus(&model, corpus, args.target.as_deref(), &options)?;
        log_message(&match (summary.ids.start, summary.ids.end - 1) {
            (first, last) if first == last => format!("Learned 1 pair (id {first})"),
            (first, last) => format!("Learned {} pairs (ids {first} to {last})", last - first + 1),
        });
        if summary.skipped_count > 0 {
            log_message(&format!("Pairs skipped for an empty side: {}", summary.skipped_count));
        }
    } else if args.list {
        let mut output = BufWriter::new(stdout().lock());
        for update in model.updates()?.list()? {
            writeln!(output, "{}", serde_json::to_string(&update)?)?;
        }
        output.flush()?;
    } else {
        model.updates()?.remove(&args.remove)?;
    }
    Ok(())
}
