//! Decodes under Moses' command line: one input line to one text per output stream.

use std::path::{Path, PathBuf};

use polyseme_decoder::NBest;
use polyseme_engine::preprocessing::{Markup, MarkupMode};
use polyseme_engine::translator::{Request, Response, TranslateOptions};
use polyseme_engine::{Error as EngineError, Model, Translator};
use polyseme_storage::OverwritePolicy;
use polyseme_text::Lines;

use crate::error::{Result, config_error};
use crate::input::{parse_markup_settings, parse_segment};
use crate::output_files::{OutputFiles, Stream, check_streams, list_streams};
use crate::parameters::Parameters;
use crate::printer::Printer;
use crate::setup::Setup;

pub struct Frontend {
    translator: Translator,
    markup: Markup,
    options: TranslateOptions,
    printer: Printer,
    streams: Vec<Stream>,
    first_id: i64,
}

pub struct LineOutput {
    /// One text per stream, for [`OutputFiles::write_texts`].
    pub texts: Vec<String>,
    /// Malformed markup, which was read as words, or a length limit, which left the output empty.
    pub warning: Option<EngineError>,
}

impl Frontend {
    /// Loads the models, then opens the input and creates the output files.
    pub fn open(setup: &Setup, parameters: &Parameters) -> Result<(Self, Lines, OutputFiles)> {
        // Every parameter is validated before the models load.
        let markup = parse_markup_settings(parameters)?;
        let mut printer = Printer::new(parameters)?;
        let streams = list_streams(parameters)?;
        let options = TranslateOptions {
            n_best: parse_n_best(parameters)?,
            graph: parameters.contains("output-search-graph"),
            ..TranslateOptions::default()
        };
        let first_id = parameters.get::<u32>("start-translation-id")?.unwrap_or(0).into();
        let input_path = parameters.get::<PathBuf>("input-file")?.unwrap_or("-".into());
        let config = setup.build_config()?;
        let other_inputs: [Option<PathBuf>; 2] =
            [parameters.get("config")?, parameters.get("weight-file")?];
        let inputs = config.files().chain(&setup.sense_files).chain(other_inputs.iter().flatten());
        let policy = OverwritePolicy::new(parameters.is_enabled("force")?)
            .with_inputs(inputs.chain([&input_path]));
        check_streams(&streams, &policy)?;
        // Opening standard input waits for data, so only a file is opened before the models load.
        let input_file =
            (input_path != Path::new("-")).then(|| Lines::open(&input_path)).transpose()?;

        let translator = setup.create_translator(&Model::from_config(config, Path::new(""))?)?;
        printer.select_features(&setup.features, translator.decoder().features());
        let output_files = OutputFiles::create(&streams)?;
        let input = input_file.map_or_else(|| Lines::open("-"), Ok)?;
        let streams = streams.into_iter().map(|(stream, _)| stream).collect();
        Ok((Self { translator, markup, options, printer, streams, first_id }, input, output_files))
    }

    /// `index` counts lines from 0.
    pub fn translate_line(&self, index: usize, line: &str) -> polyseme_engine::Result<LineOutput> {
        let (id, text) = parse_segment(line)?;
        let id = id.unwrap_or(self.first_id + index as i64);
        let mut request =
            Request { source: text.into(), markup: self.markup.clone(), options: self.options };
        let mut warning = None;
        let response = loop {
            match self.translator.translate_with(&request) {
                Err(error @ EngineError::InvalidMarkup(_))
                    if request.markup.mode != MarkupMode::PassThrough =>
                {
                    (request.markup.mode, warning) = (MarkupMode::PassThrough, Some(error));
                }
                Err(error) if error.is_sentence_limit() => {
                    (request.source, warning) = ("".into(), Some(error))
                }
                result => break result?,
            }
        };
        let texts = self.streams.iter().map(|&stream| self.format_stream(stream, id, &response));
        Ok(LineOutput { texts: texts.collect(), warning })
    }

    fn format_stream(&self, stream: Stream, id: i64, response: &Response) -> String {
        let mut text = String::new();
        self.printer
            .write_stream(&mut text, stream, id, response)
            .expect("a String accepts all writes");
        text
    }
}

fn parse_n_best(parameters: &Parameters) -> Result<Option<NBest>> {
    if !parameters.contains("n-best-list") {
        return Ok(None);
    }
    let count = (parameters.get_nth("n-best-list", 1)?)
        .ok_or_else(|| config_error!("write `-n-best-list FILE SIZE [distinct]`"))?;
    let distinct =
        parameters.get_nth::<String>("n-best-list", 2)?.is_some_and(|word| word == "distinct");
    Ok((count > 0).then_some(NBest { count, distinct }))
}
