//! A running child process that exchanges lines, with a timeout on each.

use std::io::Write;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use polyseme_text::Lines;
use wait_timeout::ChildExt;

use super::error::ProcessError;

/// A thread does the pipe I/O, so that a child that stops reading or writing costs only the
/// timeout. Dropping the connection closes the child's input and waits up to the timeout for it to
/// exit, then kills it and its descendants.
pub struct ChildConnection {
    child: Child,
    requests: Option<Sender<Vec<u8>>>,
    responses: Receiver<Result<String, ProcessError>>,
    timeout: Duration,
}

impl ChildConnection {
    pub fn spawn(command: &mut Command, timeout: Duration) -> Result<Self, ProcessError> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn())
            .map_err(|error| ProcessError::Spawn(error.to_string()))?;
        let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (request_sender, request_receiver) = mpsc::channel();
        let (response_sender, responses) = mpsc::channel();
        std::thread::spawn(move || {
            if let Err(error) = relay_lines(stdin, stdout, &request_receiver, &response_sender) {
                response_sender.send(Err(ProcessError::Protocol(error.to_string()))).ok();
            }
        });
        Ok(Self { child, requests: Some(request_sender), responses, timeout })
    }

    pub fn exchange_line(&mut self, request: Vec<u8>) -> Result<String, ProcessError> {
        // If the relay thread has ended, `read_line` reports why.
        self.requests.as_ref().map(|requests| requests.send(request));
        self.read_line()
    }

    pub fn read_line(&mut self) -> Result<String, ProcessError> {
        match self.responses.recv_timeout(self.timeout) {
            Ok(response) => response,
            Err(RecvTimeoutError::Timeout) => {
                self.terminate(Duration::ZERO);
                Err(ProcessError::Timeout(self.timeout))
            }
            Err(RecvTimeoutError::Disconnected) => {
                let status = self.terminate(self.timeout).map(|status| status.to_string());
                Err(ProcessError::Exited(status.unwrap_or_else(|| "unknown status".into())))
            }
        }
    }

    /// Returns `None` if the child was already terminated.
    fn terminate(&mut self, grace_period: Duration) -> Option<ExitStatus> {
        drop(self.requests.take()?);
        self.child.wait_timeout(grace_period).ok();
        // Descendants would otherwise keep the caller's stderr open.
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
        }
        self.child.kill().ok();
        self.child.wait().ok()
    }
}

impl Drop for ChildConnection {
    fn drop(&mut self) {
        self.terminate(self.timeout);
    }
}

/// Forwards the handshake, then one response per request, until either side closes.
fn relay_lines(
    mut stdin: ChildStdin,
    stdout: ChildStdout,
    requests: &Receiver<Vec<u8>>,
    responses: &Sender<Result<String, ProcessError>>,
) -> polyseme_storage::Result<()> {
    for line in Lines::new("the process's output", stdout)? {
        responses.send(Ok(line?)).ok();
        if !requests.recv().is_ok_and(|request| stdin.write_all(&request).is_ok()) {
            break;
        }
    }
    Ok(())
}
