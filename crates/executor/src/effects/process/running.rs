//! Runs a program, streams its output, and ends its whole tree on a timeout or cancel.

use std::io;
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use futures_util::future::OptionFuture;
use process_wrap::tokio::ChildWrapper;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::time::{self, Instant};

use super::Process;
use super::pipe::{Pipe, read_either};
use crate::effects::Site;
use crate::{Stream, platform};

/// How long to wait, once a process has exited, for output from its children. One that it left in
/// the background may hold the pipes open for ever.
const LINGER: Duration = Duration::from_millis(250);

/// More than a pipe holds, so anything past it was written after the process exited.
const PIPE_CAPACITY: usize = 2 << 20;

/// How long a process gets to clean up before it is killed.
const GRACE: Duration = Duration::from_secs(2);

const NO_TERMINAL: &str = "wants to read the terminal, as for a password, and a step has none";

impl Process {
    /// Gives None if cancelled, and an error if the process did not get to exit by itself. Each
    /// piece of output is given both as text and as it was written.
    pub(in crate::effects) async fn run(
        &self,
        site: &mut Site<'_>,
        mut on_output: impl FnMut(&mut Site<'_>, Stream, &str, &[u8]),
    ) -> Option<Result<ExitStatus, String>> {
        let mut tree = match platform::spawn_tree(self.command(site)) {
            Ok(tree) => tree,
            Err(error) => return Some(Err(self.explain_spawn_error(&error))),
        };
        site.pid.set(tree.id());
        let mut stdout = Pipe::new(tree.stdout().take());
        let mut stderr = Pipe::new(tree.stderr().take());
        let stdin = tree.stdin().take().zip(self.stdin.as_ref());
        let mut feed = pin!(async {
            // A program that stops reading says why in its own output.
            let (mut pipe, text) = stdin?;
            pipe.write_all(text.as_bytes()).await.ok()
        });
        let (mut is_fed, mut exit, mut late_bytes) = (false, None, 0);
        let started = Instant::now();
        let mut deadline = self.timeout.and_then(|timeout| timeout.deadline(started));
        let cancel = site.cancel;
        while exit.is_none() || stdout.is_open() || stderr.is_open() {
            // Output comes before the clock, which also runs while this thread is held up.
            let (stream, text) = tokio::select! {
                biased;
                () = cancel.cancelled(), if exit.is_none() => {
                    end_tree(tree, site).await;
                    return None;
                }
                _ = &mut feed, if !is_fed => {
                    is_fed = true;
                    continue;
                }
                status = tree.inner_mut().wait(), if exit.is_none() => {
                    (exit, deadline) = (Some(status), Some(Instant::now() + LINGER));
                    continue;
                }
                output = read_either(&mut stdout, &mut stderr) => output,
                () = time::sleep(Duration::from_secs(1)), if exit.is_none() => {
                    if site.pid.get().is_some_and(platform::waits_for_terminal) {
                        end_tree(tree, site).await;
                        return Some(Err(NO_TERMINAL.to_owned()));
                    }
                    continue;
                }
                Some(()) = OptionFuture::from(deadline.map(time::sleep_until)) => {
                    if exit.is_some() {
                        break;
                    }
                    (Stream::Stdout, String::new())
                }
            };
            let bytes =
                if stream == Stream::Stdout { &mut stdout.bytes } else { &mut stderr.bytes };
            if !text.is_empty() || !bytes.is_empty() {
                on_output(site, stream, &text, bytes);
                bytes.clear();
            }
            if exit.is_none() && !text.is_empty() {
                deadline = self.timeout.and_then(|timeout| timeout.deadline(started));
            }
            late_bytes += if exit.is_some() { text.len() } else { 0 };
            match (&exit, self.timeout) {
                _ if deadline.is_none_or(|deadline| Instant::now() < deadline) => {}
                (None, Some(timeout)) => {
                    end_tree(tree, site).await;
                    return Some(Err(timeout.to_string()));
                }
                _ if late_bytes > PIPE_CAPACITY => break,
                _ => {}
            }
        }
        stdout.discard_rest();
        stderr.discard_rest();
        exit.map(|status| status.map_err(|error| error.to_string()))
    }

    fn command(&self, site: &Site<'_>) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.directory).kill_on_drop(true);
        // Nothing is inherited: under an editor, stdin and stdout carry the protocol.
        let stdin = if self.stdin.is_some() { Stdio::piped() } else { Stdio::null() };
        command.stdin(self.channel.take().unwrap_or(stdin));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command.envs(site.environment);
        // claude refuses to start inside what it takes for another claude session.
        command.env_remove("CLAUDECODE").env("PWD", &self.directory);
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.env(site.marker.0, &site.marker.1);
        command
    }

    fn explain_spawn_error(&self, error: &io::Error) -> String {
        let values =
            || self.environment.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        if let Some((name, _)) = values().find(|(_, value)| value.contains('\0')) {
            return format!(
                "cannot start: `{name}` holds a NUL byte, which an environment variable cannot"
            );
        }
        match values().max_by_key(|(_, value)| value.len()) {
            Some((name, value)) if error.kind() == io::ErrorKind::ArgumentListTooLong => format!(
                "cannot start: at {} KiB, `{name}` is too large for an environment variable; hand \
                 the text over in a file",
                value.len() >> 10
            ),
            _ if !self.directory.is_dir() => {
                format!("cannot start: {} is not a directory", self.directory.display())
            }
            _ => format!("cannot start {}: {error}", self.program.display()),
        }
    }
}

async fn end_tree(mut tree: Box<dyn ChildWrapper>, site: &Site<'_>) {
    if platform::ask_to_end(&*tree) {
        let _ = time::timeout(GRACE, tree.inner_mut().wait()).await;
    }
    // Both fail only if there is nothing left to end.
    let _ = tree.start_kill();
    let _ = tree.inner_mut().wait().await;
    platform::kill_marked(site.marker.0, |value| value == site.marker.1);
}
