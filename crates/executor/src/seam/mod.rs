//! The one place where an interpreter's wishes become effects. Journal, replay, cancellation,
//! budget, concurrency and events all happen here, for every format.

mod direction;
mod gates;
mod questions;
mod replay;
mod secrets;
mod turns;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use direction::Mode;
use futures_util::FutureExt;
use jiff::Timestamp;
pub(crate) use questions::{Answer, Ask, Command, Desk};
pub(crate) use replay::Digests;
pub(crate) use secrets::Secrets;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
pub(crate) use turns::Rank;
use turns::Turns;
use waypost_settings::Settings;

use crate::director::Director;
use crate::effects::process::find_program;
use crate::effects::{Effect, Reader, Site};
use crate::store::{Journal, NewStep, Outcome, Recorded, StoreError, Terms};
use crate::{Ending, Event, EventKind, Failure, Launch, Place, StepKind, StepStatus, Stream};

/// One effect of a workflow, named so that a resumed run asks for it by the same name.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    /// Unique to one visit to a state, node or step.
    pub(crate) visit: &'a str,
    /// Counts the effects within the visit.
    pub(crate) attempt: u32,
    pub(crate) name: &'a Arc<str>,
    pub(crate) agent: &'a Arc<str>,
    pub(crate) place: &'a Place,
    /// A child of [`Seam::cancel`], for a step that can be stopped apart from the run.
    pub(crate) cancel: Option<&'a CancellationToken>,
    pub(crate) digests: Option<Digests<'a>>,
    /// For stderr, unless the step is replayed.
    pub(crate) announcement: Option<&'a str>,
}

impl<'a> Step<'a> {
    pub(crate) fn new(
        visit: &'a str,
        attempt: u32,
        name: &'a Arc<str>,
        agent: &'a Arc<str>,
        place: &'a Place,
    ) -> Self {
        Self { visit, attempt, name, agent, place, cancel: None, digests: None, announcement: None }
    }
}

pub(crate) struct Performed {
    pub(crate) outcome: Outcome,
    /// Whether it came from the journal.
    pub(crate) is_replayed: bool,
}

/// Why an effect has no outcome. The interpreter must let its other effects end, and return this.
#[derive(Debug)]
pub(crate) enum Halt {
    Cancelled,
    Paused,
    /// Its daemon is stopping.
    Parked,
    OverBudget,
    /// An edit has changed what this finished step asks for.
    Stale {
        number: u32,
        name: String,
    },
    Store(StoreError),
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

pub(crate) struct Seam<'a> {
    pub(crate) journal: &'a Journal,
    pub(crate) launch: &'a Launch,
    pub(crate) settings: &'a Settings,
    pub(crate) run_id: Arc<str>,
    /// The agent that a run begins as.
    pub(crate) main: Arc<str>,
    pub(crate) secrets: Secrets,
    observer: &'a dyn Fn(Event),
    cancel: CancellationToken,
    park: CancellationToken,
    jobs: Semaphore,
    desk: Desk,
    director: Option<&'a dyn Director>,
    mode: Mode,
    programs: RefCell<HashMap<&'static str, Result<PathBuf, String>>>,
    turns: Turns,
    left_to_replay: Cell<u32>,
    scratch_files: RefCell<HashSet<String>>,
}

impl<'a> Seam<'a> {
    pub(crate) fn new(
        journal: &'a Journal,
        launch: &'a Launch,
        settings: &'a Settings,
        observer: &'a dyn Fn(Event),
        cancel: CancellationToken,
        desk: Desk,
    ) -> Self {
        Self {
            run_id: journal.run_id.clone(),
            main: "main".into(),
            secrets: Secrets::of(&launch.environment),
            park: CancellationToken::new(),
            jobs: Semaphore::new(job_limit(launch)),
            director: None,
            mode: Mode::Real,
            programs: RefCell::default(),
            turns: Turns::default(),
            // It only keeps a resume from saying things twice; a broken store soon shows itself.
            left_to_replay: journal.count_recorded().unwrap_or(0).into(),
            scratch_files: RefCell::default(),
            journal,
            launch,
            settings,
            observer,
            cancel,
            desk,
        }
    }

    pub(crate) fn parked_by(self, park: CancellationToken) -> Self {
        Self { park, ..self }
    }

    /// A daemon's run pauses when it waits for nothing but people, and so gives up its thread.
    pub(crate) async fn supervise<T>(&self, interpreter: impl Future<Output = T>) -> T {
        let on_wait = |count| {
            if self.launch.is_served && count == self.desk.open_count() {
                self.stop_asking();
            }
        };
        self.turns.supervise(interpreter, on_wait).await
    }

    pub(crate) fn job_limit(&self) -> usize {
        job_limit(self.launch)
    }

    pub(crate) fn cancel(&self) -> &CancellationToken {
        &self.cancel
    }

    fn cancel_of<'b>(&'b self, step: &Step<'b>) -> &'b CancellationToken {
        step.cancel.unwrap_or(&self.cancel)
    }

    /// Gives the user a step's output as it comes, with a label if others may be printing too.
    pub(crate) fn pass_on(&self, label: Option<&Arc<str>>, stream: Stream, text: String) {
        self.emit(EventKind::Print { text, stream, name: label.cloned() });
    }

    pub(crate) fn print(&self, label: Option<&Arc<str>>, text: &str) {
        if !text.is_empty() {
            self.pass_on(
                label,
                Stream::Stdout,
                format!("{}\n", text.strip_suffix('\n').unwrap_or(text)),
            );
        }
    }

    /// Prints the output of a success, unless that was done before this resume.
    pub(crate) fn print_output(
        &self,
        label: Option<&Arc<str>>,
        Performed { outcome, is_replayed }: &Performed,
    ) {
        if !is_replayed && outcome.error.is_none() {
            self.print(label, &outcome.output);
        }
    }

    pub(crate) fn emit(&self, mut kind: EventKind) {
        // What a workflow prints is its product, unless its launch was given secrets to keep.
        let is_product =
            matches!(kind, EventKind::Print { .. }) && self.launch.environment.is_empty();
        if let EventKind::Output { text, .. } | EventKind::Print { text, .. } = &mut kind
            && !is_product
            && let Some(hidden) = self.secrets.hidden(text)
        {
            *text = hidden;
        }
        (self.observer)(Event { kind, run_id: self.run_id.clone(), time: Timestamp::now() });
    }

    pub(crate) fn notice(&self, message: String) {
        self.emit(EventKind::Notice { message });
    }

    /// Ends every effect in flight, and lets no other start.
    pub(crate) fn stop_all(&self) {
        self.cancel.cancel();
    }

    /// Says by how much the run is over its budget, if it is.
    pub(crate) fn overspending(&self) -> Option<String> {
        let cost = self.journal.cost();
        // Sums of cents are not exact in binary.
        let budget = self.launch.budget.filter(|&budget| budget > 0.0 && cost > budget + 1e-9)?;
        Some(format!("the run has cost ${cost:.4}, which is over its budget of ${budget}"))
    }

    pub(crate) fn check_budget(&self) -> Result<(), Halt> {
        self.overspending().map_or(Ok(()), |_| Err(Halt::OverBudget))
    }

    fn may_start(&self, step: &Step<'_>) -> Result<(), Halt> {
        if self.cancel_of(step).is_cancelled() {
            Err(Halt::Cancelled)
        } else if self.park.is_cancelled() {
            Err(Halt::Parked)
        } else {
            self.check_budget()
        }
    }

    /// Gives the recorded outcome of the step if it has one, and otherwise performs it.
    pub(crate) async fn perform<E: Effect>(
        &self,
        step: &Step<'_>,
        effect: &E,
        reader: &mut dyn Reader,
    ) -> Result<Performed, Halt> {
        if let Some(outcome) = self.look_up(step, E::KIND)?.and_then(Recorded::into_outcome) {
            return Ok(Performed { outcome, is_replayed: true });
        }
        if let Some(announcement) = step.announcement {
            self.pass_on(None, Stream::Stderr, announcement.to_owned());
        }
        self.check_is_new(step, E::KIND)?;
        let reply = self.cue(step, E::KIND, effect.request()).await?;
        let _busy = self.turns.busy();
        let _permit = self.cancel_of(step).run_until_cancelled(self.jobs.acquire()).await;
        self.may_start(step)?;
        let (number, started) = (self.announce(step, E::KIND), Instant::now());
        let pid = Cell::new(None);
        let mut site = Site {
            reader,
            show: &|stream, text| {
                self.emit(EventKind::Output { step: number, stream, text: text.to_owned() });
            },
            notice: &|message| self.notice(format!("{}: {message}", step.name)),
            cancel: self.cancel_of(step),
            environment: &self.launch.environment,
            marker: (&self.journal.marker, number.to_string()),
            pid: &pid,
        };
        // The effect is set going first, so that its process starts up while the journal is
        // written. A crash in between loses nothing: its marker finds the process, and replay its
        // position.
        let mut work = pin!(async {
            match &reply {
                Some(reply) => Ok(effect.imitate(reply, &mut site)),
                None => effect.perform(&mut site).await,
            }
        });
        let early = work.as_mut().now_or_never();
        let recorded = self.record_start(step, number, E::KIND, effect.request(), pid.get(), None);
        let ended = match early {
            Some(ended) => ended,
            None => work.await,
        };
        recorded?;
        let status = ended.as_ref().map_or(StepStatus::Interrupted, Outcome::status);
        let (Ok(mut outcome) | Err(mut outcome)) = ended;
        for text in outcome.error.iter_mut().chain([&mut outcome.log]) {
            *text = self.secrets.hide(text).into_owned();
        }
        self.record_end(step, number, E::KIND, status, &outcome, started.elapsed())?;
        if status.is_finished() {
            Ok(Performed { outcome, is_replayed: false })
        } else {
            Err(Halt::Cancelled)
        }
    }

    /// For the process that an interpreter itself runs in, which every resume starts anew. Gives
    /// None if it is stopped.
    pub(crate) async fn perform_unrecorded(
        &self,
        effect: &impl Effect,
        reader: &mut dyn Reader,
        cancel: &CancellationToken,
    ) -> Option<Outcome> {
        let mut site = Site {
            reader,
            show: &|_, _| {},
            notice: &|message| self.notice(message),
            cancel,
            environment: &self.launch.environment,
            // No step has this number, so after a crash it counts as unfinished and is ended.
            marker: (&self.journal.marker, 0.to_string()),
            pid: &Cell::new(None),
        };
        effect.perform(&mut site).await.ok()
    }

    /// The path of a program, looked up once.
    pub(crate) fn program(&self, name: &'static str) -> Result<PathBuf, String> {
        if !self.may_perform() {
            return Ok(name.into());
        }
        self.programs.borrow_mut().entry(name).or_insert_with(|| find_program(name)).clone()
    }

    /// A file that lasts until the run stops. It is written the first time that it is asked for.
    pub(crate) fn scratch_file(&self, name: &str, content: &str) -> Result<PathBuf, String> {
        let folder = &self.journal.scratch_folder;
        let (path, mut written) = (folder.join(name), self.scratch_files.borrow_mut());
        if !written.contains(name) {
            let prepared = if written.is_empty() { fs::create_dir_all(folder) } else { Ok(()) };
            prepared
                .and_then(|()| fs::write(&path, content))
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            written.insert(name.to_owned());
        }
        Ok(path)
    }

    pub(crate) async fn sleep(
        &self,
        duration: Duration,
        cancel: &CancellationToken,
    ) -> Result<(), Halt> {
        if self.is_rehearsal() {
            return self.pause_for_others(cancel).await;
        }
        let _busy = self.turns.busy();
        self.nap(duration, cancel).await
    }

    async fn nap(&self, duration: Duration, cancel: &CancellationToken) -> Result<(), Halt> {
        let nap = self.park.run_until_cancelled(tokio::time::sleep(duration));
        cancel.run_until_cancelled(nap).await.ok_or(Halt::Cancelled)?.ok_or(Halt::Parked)
    }

    /// Lets other steps go on, and a cancel be heard, in the midst of work that never waits.
    pub(crate) async fn pause_for_others(&self, cancel: &CancellationToken) -> Result<(), Halt> {
        let _busy = self.turns.busy();
        tokio::task::yield_now().await;
        if cancel.is_cancelled() { Err(Halt::Cancelled) } else { Ok(()) }
    }

    /// Waits by the wall clock, which unlike a timer goes on while the machine sleeps.
    pub(crate) async fn sleep_until(&self, time: Timestamp) -> Result<(), Halt> {
        while let Ok(left) = Duration::try_from(time.duration_since(Timestamp::now())) {
            self.nap(left.min(Duration::from_secs(30)), &self.cancel).await?;
        }
        Ok(())
    }

    fn announce(&self, step: &Step<'_>, kind: StepKind) -> u32 {
        self.announce_as(self.journal.next_number(), step, kind)
    }

    fn announce_as(&self, number: u32, step: &Step<'_>, kind: StepKind) -> u32 {
        let (name, agent) = (step.name.clone(), step.agent.clone());
        self.emit(EventKind::StepStarted {
            step: number,
            name,
            agent,
            kind,
            place: step.place.clone(),
            total_cost_usd: self.journal.cost(),
        });
        number
    }

    fn record_start(
        &self,
        step: &Step<'_>,
        number: u32,
        kind: StepKind,
        request: &str,
        pid: Option<u32>,
        terms: Option<&Terms>,
    ) -> Result<(), StoreError> {
        let Step { visit, attempt, name, agent, place, .. } = *step;
        let recorded = self.journal.start_step(&NewStep {
            number,
            visit,
            attempt,
            name,
            agent,
            place,
            kind,
            request: &self.secrets.hide(request),
            pid,
            terms,
            digests: step.digests.map(Digests::to_column),
        });
        recorded.inspect_err(|_| self.stop_all())
    }

    fn record_end(
        &self,
        step: &Step<'_>,
        number: u32,
        kind: StepKind,
        status: StepStatus,
        outcome: &Outcome,
        took: Duration,
    ) -> Result<(), StoreError> {
        let shown = self.secrets.hidden(&outcome.output);
        let recorded = self.journal.end_step(number, kind, status, outcome, shown.as_deref());
        recorded.inspect_err(|_| self.stop_all())?;
        self.emit(EventKind::StepFinished {
            step: number,
            name: step.name.clone(),
            agent: step.agent.clone(),
            kind,
            status,
            error: outcome.error.clone(),
            seconds: took.as_secs_f64(),
            cost_usd: outcome.cost,
            total_cost_usd: self.journal.cost(),
        });
        Ok(())
    }

    /// How a run ends when its interpreter has been halted.
    pub(crate) fn ending(&self, halt: Halt) -> Ending {
        match halt {
            Halt::Cancelled | Halt::Parked => Ending::Cancelled,
            Halt::Paused => self.desk.ending(),
            Halt::Stale { number, name } => Ending::Failed(Failure::new(format!(
                "step `{name}` is finished, but the workflow now asks for something else in its \
                 place. Undo the edit, or run again from there with `waypost resume {} --from \
                 {number}`",
                self.run_id
            ))),
            Halt::Store(error) => Ending::Failed(Failure::new(error)),
            Halt::OverBudget => Ending::Failed(Failure::new(format!(
                "{}; resume it with a higher `--budget`",
                self.overspending().unwrap_or_default()
            ))),
        }
    }
}

fn job_limit(launch: &Launch) -> usize {
    // Enough for any real fan-out, and few enough for the usual limit on open files.
    launch.jobs.unwrap_or(64).min(Semaphore::MAX_PERMITS)
}

impl Halt {
    /// Of two reasons to halt, the one that the user most needs to hear.
    pub(crate) fn graver(self, other: Option<Self>) -> Self {
        let rank = |halt: &Self| match halt {
            Self::Paused => 0,
            Self::Parked => 1,
            Self::OverBudget => 2,
            Self::Cancelled => 3,
            Self::Stale { .. } => 4,
            Self::Store(_) => 5,
        };
        other.filter(|other| rank(other) >= rank(&self)).unwrap_or(self)
    }
}
