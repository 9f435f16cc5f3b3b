//! The output arguments of `lm build` and `lm convert`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use polyseme_lm::{LanguageModel, OutputFormat};
use polyseme_storage::{AtomicFile, Error, OverwritePolicy};

#[derive(clap::Args)]
pub struct OutputArgs {
    /// The model to write: ARPA if the name ends in .arpa or .arpa.gz or is -, else binary
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub path: PathBuf,
    /// Replace the output file even if it is not a model of that format
    #[arg(long)]
    force: bool,
}

impl OutputArgs {
    /// Applies the overwrite policy, and returns the format that the path selects.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<OutputFormat> {
        let format = OutputFormat::from_path(&self.path)?;
        OverwritePolicy::new(self.force)
            .with_inputs(inputs)
            .check(&self.path, &format.output_kind())?;
        Ok(format)
    }

    pub fn write_arpa(
        &self,
        format: OutputFormat,
        create_model: impl FnOnce() -> Result<LanguageModel>,
    ) -> Result<()> {
        if self.path == Path::new("-") {
            return match create_model()?.write_arpa(io::stdout().lock(), &self.path, str::to_owned)
            {
                // `main` recognises a closed pipe by its `io::Error`.
                Err(Error::Io { cause, .. }) => Err(cause.into()),
                result => Ok(result?),
            };
        }
        let file = AtomicFile::create(&self.path)?;
        Ok(create_model()?.save_arpa(file, format == OutputFormat::GzipArpa)?)
    }
}
