//! Maps the libraries' errors to the command-line options that resolve them.

use polyseme::{Error, NamedProcessError, ProcessError};
use polyseme_decoder::Error as DecoderError;
use polyseme_psd::Error as SenseError;
use polyseme_server::Error as ServerError;
use polyseme_storage::Error as StorageError;
use polyseme_text::CorpusError;

/// The error of a failed write to standard output.
pub fn find_output_error(error: &anyhow::Error) -> Option<&std::io::Error> {
    match find_engine_error(error) {
        Some(Error::Output(cause)) => Some(cause),
        _ => error.downcast_ref(),
    }
}

pub fn find_hint(error: &anyhow::Error) -> Option<&'static str> {
    (find_engine_error(error).and_then(get_engine_hint))
        .or_else(|| error.downcast_ref().and_then(get_storage_hint))
        .or_else(|| error.downcast_ref().and_then(get_corpus_hint))
        .or_else(|| error.downcast_ref().and_then(get_process_hint))
        .or_else(|| error.downcast_ref().and_then(get_server_hint))
}

fn find_engine_error(error: &anyhow::Error) -> Option<&Error> {
    let moses_cause = || error.downcast_ref::<polyseme::moses::Error>()?.engine_cause();
    error.downcast_ref().or_else(moses_cause).map(Error::root_cause)
}

fn get_engine_hint(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::Storage(cause) => return get_storage_hint(cause),
        Error::Corpus(cause) => return get_corpus_hint(cause),
        Error::Decoder(cause) => return get_decoder_hint(cause),
        Error::NotAModel(_) => "`polyseme train` and `polyseme import` create a model",
        Error::NotReplaceable(_) => "choose another -o",
        Error::NoSenseModel(_) => {
            "train without `--classifier none`, or pass `--sense none` (`--systems none` to `experiment`)"
        }
        Error::NoJointModel(_) => {
            "train it again with the default classifier, or choose the system `psd`"
        }
        Error::UnknownSystem(_) => "`tune --system NAME` stores weights under that name",
        Error::ReservedSystemName(_) => "choose another name with --system",
        Error::WeightMismatch { .. } => {
            "pass the same --scorer and --sense as in tuning, or replace them with `tune --restart`"
        }
        Error::InvalidAnnotation(_) => "for plain text, pass `--input-format text`",
        Error::UndeclaredTags(_) => {
            "pass `--input-format tagged`, or `--input-format text` to keep the words as they are"
        }
        _ => return None,
    })
}

fn get_storage_hint(error: &StorageError) -> Option<&'static str> {
    match error {
        StorageError::OutputExists { .. } => Some("pass --force to replace it"),
        StorageError::ForeignDirectory { .. } => Some("choose another -o"),
        _ => None,
    }
}

fn get_corpus_hint(error: &CorpusError) -> Option<&'static str> {
    match error {
        CorpusError::Storage(cause) => get_storage_hint(cause),
        CorpusError::LanguageNotFound { .. } | CorpusError::AmbiguousLanguage { .. } => {
            Some("choose the languages with --src-lang and --tgt-lang")
        }
        CorpusError::AmbiguousColumns { .. } | CorpusError::ExtraColumns { .. } => {
            Some("choose the source and target columns with --columns, such as `--columns 1,2`")
        }
        _ => None,
    }
}

fn get_decoder_hint(error: &DecoderError) -> Option<&'static str> {
    match error {
        DecoderError::Scorer(cause) => match cause.downcast_ref::<NamedProcessError>() {
            Some(error) => get_process_hint(&error.cause),
            None => get_sense_hint(cause.downcast_ref()?),
        },
        _ => None,
    }
}

fn get_sense_hint(error: &SenseError) -> Option<&'static str> {
    match error {
        SenseError::TableMismatch => {
            Some("pass `--sense none` to translate without the sense model")
        }
        SenseError::MissingTags => Some("pass `--input-format tagged` or `--input-format conllu`"),
        SenseError::CandidateOutOfRange { .. } => None,
    }
}

fn get_server_hint(error: &ServerError) -> Option<&'static str> {
    match error {
        ServerError::Engine(cause) => get_engine_hint(cause),
        ServerError::ApiKeyRequired(_) => Some("set the environment variable POLYSEME_API_KEY"),
        ServerError::Bind { .. } => Some("choose another --port or --host"),
        ServerError::DuplicateLanguagePair { .. } => {
            Some("serve one on another --port, or correct `language` in its model.toml")
        }
        ServerError::Runtime(_) => None,
    }
}

fn get_process_hint(error: &ProcessError) -> Option<&'static str> {
    matches!(error, ProcessError::Timeout(_))
        .then_some("if the scorer needs more time, raise --scorer-timeout")
}
