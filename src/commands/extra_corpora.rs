//! The repeatable `--corpus FILE [TGT]`. clap's derive macros would merge its occurrences.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use polyseme::training::CorpusFiles;

const ID: &str = "extra_corpus";

pub struct ExtraCorpora(pub Vec<CorpusFiles>);

impl clap::Args for ExtraCorpora {
    fn augment_args(command: Command) -> Command {
        let argument = Arg::new(ID)
            .long("corpus")
            .value_names(["FILE", "TGT"])
            .num_args(1..=2)
            .action(ArgAction::Append)
            .value_parser(value_parser!(PathBuf))
            .help("A further corpus, in one file or two; may be repeated");
        command.arg(argument)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for ExtraCorpora {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let occurrences = matches.get_occurrences::<PathBuf>(ID).into_iter().flatten();
        let corpora = occurrences.filter_map(|mut paths| {
            Some(CorpusFiles { corpus: paths.next()?.clone(), target: paths.next().cloned() })
        });
        Ok(Self(corpora.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
