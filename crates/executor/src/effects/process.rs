//! Runs a program, streams its output, and ends its whole tree on a timeout or cancel.

use std::cell::Cell;
use std::ffi::OsString;
use std::path::PathBuf;
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{fmt, io};

use futures_util::future::OptionFuture;
use process_wrap::tokio::ChildWrapper;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::{self, Instant};

use super::{Effect, Site};
use crate::director::Reply;
use crate::seam::Seam;
use crate::store::Outcome;
use crate::{StepKind, Stream, platform};

#[derive(Default)]
pub(crate) struct Process {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<OsString>,
    pub(crate) directory: PathBuf,
    /// Changes to the inherited environment. None removes a variable.
    pub(crate) environment: Vec<(String, Option<String>)>,
    pub(crate) stdin: Option<String>,
    /// Stands in for stdin. It is given away at the start, so that it closes with the process.
    pub(crate) channel: Cell<Option<Stdio>>,
    pub(crate) timeout: Option<Timeout>,
    pub(crate) success: Success,
    /// For the journal.
    pub(crate) request: String,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Timeout {
    /// Any output starts the clock again.
    Idle(Duration),
    Total(Duration),
}

impl Timeout {
    /// 0 is no limit.
    pub(crate) fn idle(seconds: f64) -> Option<Self> {
        Duration::try_from_secs_f64(seconds).ok().filter(|limit| !limit.is_zero()).map(Self::Idle)
    }

    fn deadline(self, started: Instant) -> Option<Instant> {
        match self {
            Self::Idle(limit) => Instant::now().checked_add(limit),
            Self::Total(limit) => started.checked_add(limit),
        }
    }
}

impl fmt::Display for Timeout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Idle(limit) => write!(f, "timed out after {limit:?} without output"),
            Self::Total(limit) => write!(f, "timed out after {limit:?}"),
        }
    }
}

/// Which exit statuses are no failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Success {
    #[default]
    Zero,
    /// As for grep, which exits 1 when it finds nothing.
    ZeroOrOne,
    /// Any. The output is then whether it was 0: `true` or `false`.
    Test,
}

impl Effect for Process {
    const KIND: StepKind = StepKind::Process;

    fn request(&self) -> &str {
        &self.request
    }

    async fn perform(&self, site: &mut Site<'_>) -> Result<Outcome, Outcome> {
        let mut log = Tail::default();
        let exit = self
            .run(site, |site, stream, text, _| {
                log.push(text);
                site.output(stream, text);
            })
            .await;
        match exit {
            Some(exit) => Ok(self.conclude(exit, log, site)),
            None => {
                let _ = site.reader.finish();
                Err(Outcome { log: log.into_text(), ..Outcome::default() })
            }
        }
    }

    fn imitate(&self, reply: &Reply, site: &mut Site<'_>) -> Outcome {
        let mut log = Tail::default();
        let exit = act_out(reply, site, |site, stream, text, _| {
            log.push(text);
            site.output(stream, text);
        });
        self.conclude(exit, log, site)
    }
}

/// Does with a reply what [`Process::run`] does with a program.
pub(super) fn act_out(
    reply: &Reply,
    site: &mut Site<'_>,
    mut on_output: impl FnMut(&mut Site<'_>, Stream, &str, &[u8]),
) -> Result<ExitStatus, String> {
    for (stream, text) in [(Stream::Stdout, &reply.output), (Stream::Stderr, &reply.stderr)] {
        if !text.is_empty() {
            on_output(site, stream, text, text.as_bytes());
        }
    }
    reply.failure().map_or(Ok(platform::exit_status(reply.exit)), Err)
}

impl Process {
    fn conclude(
        &self,
        exit: Result<ExitStatus, String>,
        log: Tail,
        site: &mut Site<'_>,
    ) -> Outcome {
        let log = log.into_text();
        let read = site.reader.finish();
        let (output, error) = match (exit, self.success) {
            (Ok(status), Success::Test) => (Ok(status.success().to_string()), None),
            (Ok(status), Success::ZeroOrOne) if status.code() == Some(1) => (read, None),
            (exit, _) => (read, exit.and_then(check_status).err()),
        };
        let error = error.or(output.as_ref().err().cloned());
        Outcome { output: output.unwrap_or_default(), error, log, ..Outcome::default() }
    }
}

/// How long to wait, once a process has exited, for output from its children. One that it left in
/// the background may hold the pipes open for ever.
const LINGER: Duration = Duration::from_millis(250);

/// More than a pipe holds, so anything past it was written after the process exited.
const PIPE_CAPACITY: usize = 2 << 20;

/// How long a process gets to clean up before it is killed.
const GRACE: Duration = Duration::from_secs(2);

const NO_TERMINAL: &str = "wants to read the terminal, as for a password, and a step has none";

impl Process {
    /// A command for bash, or for `sh` where there is none, in the run's working directory.
    pub(crate) fn shell(seam: &Seam<'_>, code: &str) -> Result<Self, String> {
        Ok(Self {
            program: seam
                .program("bash")
                .or_else(|missing| seam.program("sh").map_err(|_| missing))?,
            arguments: ["-c", "--", code].map(Into::into).into(),
            directory: seam.launch.workplace().to_owned(),
            request: code.to_owned(),
            ..Self::default()
        })
    }

    /// Gives None if cancelled, and an error if the process did not get to exit by itself. Each
    /// piece of output is given both as text and as it was written.
    pub(super) async fn run(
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

pub(super) fn check_status(status: ExitStatus) -> Result<(), String> {
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(format!("exited with status {code}")),
        None => Err(format!("was ended by {status}")),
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

/// Finds a program as a shell would, and says what to do if it is not there.
pub(crate) fn find_program(name: &str) -> Result<PathBuf, String> {
    let advice = match name {
        "claude" => "; install it with `npm install -g @anthropic-ai/claude-code`",
        "pi" => "; install it with `npm install -g @earendil-works/pi-coding-agent`",
        "ruby" => "; install Ruby 3.1 or later, from your package manager or ruby-lang.org",
        _ => "",
    };
    which::which(name)
        .map_err(|_| format!("this workflow needs `{name}`, which is not on PATH{advice}"))
}

/// Fair to both, so that a flood on one does not hold up the other.
async fn read_either<O: Readable, E: Readable>(
    stdout: &mut Pipe<O>,
    stderr: &mut Pipe<E>,
) -> (Stream, String) {
    tokio::select! {
        text = stdout.read() => (Stream::Stdout, text),
        text = stderr.read() => (Stream::Stderr, text),
    }
}

trait Readable: AsyncRead + Unpin + Send + 'static {}
impl<T: AsyncRead + Unpin + Send + 'static> Readable for T {}

struct Pipe<R> {
    source: Option<R>,
    /// What the latest read decoded. It must be cleared before the next.
    bytes: Vec<u8>,
    decoder: encoding_rs::Decoder,
}

impl<R: Readable> Pipe<R> {
    fn new(source: Option<R>) -> Self {
        let decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        Self { source, bytes: Vec::with_capacity(64 << 10), decoder }
    }

    fn is_open(&self) -> bool {
        self.source.is_some()
    }

    /// The next piece of text. Once the pipe has closed, this never ends.
    async fn read(&mut self) -> String {
        let Some(source) = &mut self.source else { return std::future::pending().await };
        let is_last = source.read_buf(&mut self.bytes).await.unwrap_or(0) == 0;
        let mut text = String::with_capacity(self.bytes.len() * 3 + 4);
        let _ = self.decoder.decode_to_string(&self.bytes, &mut text, is_last);
        self.source.take_if(|_| is_last);
        text
    }

    /// A server that a step left running would die at its next write if the pipe were closed.
    fn discard_rest(self) {
        if let Some(mut source) = self.source {
            tokio::spawn(async move { tokio::io::copy(&mut source, &mut tokio::io::sink()).await });
        }
    }
}

/// The last few kilobytes of a stream.
#[derive(Default)]
pub(super) struct Tail(String);

impl Tail {
    const BYTES: usize = 8 << 10;

    pub(super) fn push(&mut self, text: &str) {
        self.0.push_str(text);
        self.0.drain(..self.0.ceil_char_boundary(self.0.len().saturating_sub(Self::BYTES)));
    }

    pub(super) fn into_text(self) -> String {
        self.0
    }
}
