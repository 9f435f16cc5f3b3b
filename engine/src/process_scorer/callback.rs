//! A scorer that passes the same JSON messages to a function, for bindings to other languages.

use polyseme_decoder::{ScorerError, SenseFeature, SenseScorer, SenseScores, Sentence, Span};

use super::error::{NamedProcessError, ProcessError};
use super::protocol::{Handshake, decode_response, encode_request, parse_handshake};

pub struct CallbackScorer<F> {
    handshake: Handshake,
    exchange_line: F,
}

impl<F> CallbackScorer<F> {
    /// `handshake` is the first line of a scorer process. `exchange_line` returns the response to
    /// a request, on any thread.
    pub fn new(handshake: &str, exchange_line: F) -> Result<Self, ProcessError> {
        Ok(Self { handshake: parse_handshake(handshake)?, exchange_line })
    }

    /// The name from the handshake.
    pub fn name(&self) -> &str {
        &self.handshake.name
    }
}

impl<F: Fn(&[u8]) -> Result<String, ScorerError> + Send + Sync> SenseScorer for CallbackScorer<F> {
    fn features(&self) -> Vec<SenseFeature> {
        self.handshake.to_features()
    }

    fn score(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        let response = (self.exchange_line)(&encode_request(sentence, spans))?;
        decode_response(&response, spans, scores)
            .map_err(|cause| NamedProcessError { name: self.name().into(), cause }.into())
    }
}
