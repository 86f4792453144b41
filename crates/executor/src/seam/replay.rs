//! What the journal already knows of a step, and whether that still holds.

use super::{Halt, Seam, Step};
use crate::StepKind;
use crate::store::{Outcome, Recorded};

/// For a format that resumes an edited file by replay: what a step asks for, and in which text.
#[derive(Clone, Copy)]
pub(crate) struct Digests<'a> {
    pub(crate) file: &'a str,
    pub(crate) request: &'a str,
}

impl Digests<'_> {
    pub(super) fn to_column(self) -> String {
        format!("{:.16} {:.32}", self.file, self.request)
    }
}

impl Seam<'_> {
    /// Whether a resumed run is still on its way back to where it stopped, and has said all this
    /// before.
    pub(crate) fn is_catching_up(&self) -> bool {
        self.left_to_replay.get() > 0
    }

    pub(super) fn look_up(
        &self,
        step: &Step<'_>,
        kind: StepKind,
    ) -> Result<Option<Recorded>, Halt> {
        let recorded = self.journal.recorded(step.visit, step.attempt, kind)?;
        if let (Some(Recorded::Finished { number, name, digests: Some(then), .. }), Some(now)) =
            (&recorded, step.digests)
        {
            let now = now.to_column();
            let ((file_then, request_then), (file_now, request_now)) =
                then.split_once(' ').zip(now.split_once(' ')).unwrap_or_default();
            if request_then != request_now {
                // In the same text, a request changes only with its surroundings, as when a key is
                // renewed or it holds the time.
                if file_then != file_now || **name != **step.name {
                    return Err(self.stale(*number, name));
                }
                self.notice(format!(
                    "the input of `{name}` has changed since it finished; its recorded output \
                     is used"
                ));
            }
        }
        self.left_to_replay.update(|left| left.saturating_sub(u32::from(recorded.is_some())));
        Ok(recorded)
    }

    /// Refuses to do anew what an edit has only moved into or out of another step.
    pub(super) fn check_is_new(&self, step: &Step<'_>, kind: StepKind) -> Result<(), Halt> {
        self.left_to_replay.set(0);
        let may_overlap = step.digests.is_some() && self.journal.earlier_steps > 0;
        match may_overlap.then(|| self.journal.overlapping(step.visit, kind)).transpose()?.flatten()
        {
            Some((number, name)) => Err(self.stale(number, &name)),
            None => Ok(()),
        }
    }

    fn stale(&self, number: u32, name: &str) -> Halt {
        self.stop_all();
        Halt::Stale { number, name: name.to_owned() }
    }

    /// The outcome that [`Self::remember`] was given for this step.
    pub(crate) fn recall(&self, step: &Step<'_>) -> Result<Option<Outcome>, Halt> {
        Ok(self.look_up(step, StepKind::Event)?.and_then(Recorded::into_outcome))
    }

    /// Records something that timing decided, so that a replay goes the same way.
    pub(crate) fn remember(
        &self,
        step: &Step<'_>,
        request: &str,
        outcome: &Outcome,
    ) -> Result<(), Halt> {
        const KIND: StepKind = StepKind::Event;
        self.check_is_new(step, KIND)?;
        let number = self.announce(step, KIND);
        self.record_start(step, number, KIND, request, None, None)?;
        Ok(self.record_end(step, number, KIND, outcome.status(), outcome, Default::default())?)
    }
}
