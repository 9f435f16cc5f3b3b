//! The scorer, which restarts its process after a failure.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use polyseme_decoder::{ScorerError, SenseFeature, SenseScorer, SenseScores, Sentence, Span};

use super::connection::ChildConnection;
use super::error::{NamedProcessError, ProcessError};
use super::protocol::{Handshake, decode_response, encode_request, parse_handshake};

pub struct ProcessScorer {
    handshake: Handshake,
    timeout: Duration,
    process: Mutex<(Command, State)>,
}

enum State {
    Running(ChildConnection),
    /// Calls fail at once until `retry_time`, so that a batch does not time out on every sentence.
    Failed {
        error: ProcessError,
        retry_time: Instant,
    },
    Stopped,
}

fn connect(
    command: &mut Command,
    timeout: Duration,
) -> Result<(ChildConnection, Handshake), ProcessError> {
    let mut connection = ChildConnection::spawn(command, timeout)?;
    let handshake = parse_handshake(&connection.read_line()?)?;
    Ok((connection, handshake))
}

impl ProcessScorer {
    /// Starts `command` and reads its handshake. `timeout` applies to each line that it writes,
    /// and to its exit once its input is closed.
    pub fn start(mut command: Command, timeout: Duration) -> Result<Self, ProcessError> {
        let (connection, handshake) = connect(&mut command, timeout)?;
        Ok(Self { handshake, timeout, process: Mutex::new((command, State::Running(connection))) })
    }

    /// The name from the handshake.
    pub fn name(&self) -> &str {
        &self.handshake.name
    }

    /// Ends the process, as dropping the scorer does, even while translators still share it.
    pub fn stop(&self) {
        self.lock_process().1 = State::Stopped;
    }

    fn lock_process(&self) -> MutexGuard<'_, (Command, State)> {
        self.process.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn exchange_line(&self, request: Vec<u8>) -> Result<String, ProcessError> {
        let (command, state) = &mut *self.lock_process();
        let result = match state {
            State::Running(connection) => connection.exchange_line(request),
            State::Failed { error, retry_time } if Instant::now() < *retry_time => {
                return Err(error.clone());
            }
            State::Failed { .. } => self.reconnect(command).and_then(|mut connection| {
                let response = connection.exchange_line(request);
                *state = State::Running(connection);
                response
            }),
            State::Stopped => return Err(ProcessError::Stopped),
        };
        result.inspect_err(|error| {
            *state =
                State::Failed { error: error.clone(), retry_time: Instant::now() + self.timeout };
        })
    }

    fn reconnect(&self, command: &mut Command) -> Result<ChildConnection, ProcessError> {
        match connect(command, self.timeout)? {
            (connection, handshake) if handshake == self.handshake => Ok(connection),
            _ => {
                Err(ProcessError::Protocol("the restarted process declared other features".into()))
            }
        }
    }
}

impl SenseScorer for ProcessScorer {
    fn features(&self) -> Vec<SenseFeature> {
        self.handshake.to_features()
    }

    fn score(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        self.exchange_line(encode_request(sentence, spans))
            .and_then(|line| decode_response(&line, spans, scores))
            .map_err(|cause| NamedProcessError { name: self.name().into(), cause }.into())
    }
}
