use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use polyseme_eval::{
    Comparison, ComparisonSettings, TableFormat, TestSet, get_report_kind, render_report,
};
use polyseme_storage::{AtomicFile, OverwritePolicy};

use super::{progress, scoring};

/// Compare systems: scores, significance and a report of the sentences that differ
#[derive(clap::Args)]
#[command(after_help = "Example:
  polyseme compare --source test.fr --ref test.en \\
    --system baseline=plain.en --system psd=psd.jsonl -o report.html")]
pub struct Args {
    /// The source text, for the report
    #[arg(long, value_name = "SRC")]
    source: Option<PathBuf>,
    /// Reference translations, one file per reference
    #[arg(long = "ref", value_name = "REF", num_args = 1.., required = true)]
    references: Vec<PathBuf>,
    /// A system's output, as text or as the JSON lines of `translate`. The first system is the
    /// baseline. Repeat a name for each further tuning run
    #[arg(long = "system", value_name = "NAME=HYP", num_args = 1.., required = true, value_parser = parse_named_file)]
    systems: Vec<(String, PathBuf)>,
    /// Also give each system's p-value against this system. Can be repeated
    #[arg(long, value_name = "NAME")]
    against: Vec<String>,
    /// Write an HTML report to this file
    #[arg(short, long, value_name = "REPORT.html")]
    output: Option<PathBuf>,
    /// Replace the output file even if it is not a report
    #[arg(long, requires = "output")]
    force: bool,
    /// The table format: text, json, latex or markdown
    #[arg(long, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    scoring: scoring::Args,
    /// The number of bootstrap resamples
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(100..=100_000))]
    resamples: u32,
    /// The random seed of the bootstrap
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

/// Parses `NAME=FILE`. A bare path is also used as the name.
pub(super) fn parse_named_file(argument: &str) -> Result<(String, PathBuf), &'static str> {
    match argument.split_once('=') {
        Some(_) if Path::new(argument).exists() => Ok((argument.into(), argument.into())),
        Some(("", _) | (_, "")) => Err("expected a name and a file, as in baseline=output.en"),
        Some((name, path)) => Ok((name.into(), path.into())),
        None => Ok((argument.into(), argument.into())),
    }
}

pub fn run(args: Args) -> Result<()> {
    if let Some(path) = &args.output {
        let policy = OverwritePolicy::new(args.force)
            .with_inputs(args.source.iter().chain(&args.references))
            .with_inputs(args.systems.iter().map(|(_, path)| path));
        policy.check(path, &get_report_kind())?;
    }
    let sets = [TestSet::read(args.source.as_deref(), &args.references, &args.systems)?];
    let settings = ComparisonSettings {
        metrics: args.scoring.select_metrics(),
        options: args.scoring.build_options(&sets[0].references),
        resamples: args.resamples as usize,
        seed: args.seed,
    };
    let mut comparison = Comparison::new(&sets, &settings)?;
    for name in &args.against {
        comparison.add_baseline(name)?;
    }
    let text = match &args.output {
        Some(path) if path == Path::new("-") => render_report(&comparison),
        Some(path) => {
            AtomicFile::write(path, render_report(&comparison))?;
            progress::log_message(&format!("The report is in {}", path.display()));
            comparison.format_table(args.format)
        }
        None => comparison.format_table(args.format),
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}
