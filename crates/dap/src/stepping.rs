//! Where a step or a pause comes to rest.

use dapts::StoppedEventReason;

use crate::debugger::{Motion, ThreadId};

#[derive(Default)]
pub(crate) struct Strides {
    under_way: Vec<Stride>,
    /// Stops every thread, until one is moved again.
    pub(crate) pause: Option<StoppedEventReason>,
}

struct Stride {
    thread: ThreadId,
    /// It rests where there are no more frames than this.
    depth: usize,
    /// Whether it has stopped some other thread.
    is_handed_on: bool,
}

/// A thread at a place where it could stop.
pub(crate) struct Arrival {
    pub(crate) thread: ThreadId,
    pub(crate) depth: usize,
    pub(crate) is_new_thread: bool,
}

impl Strides {
    pub(crate) fn begin(&mut self, thread: ThreadId, depth: usize, motion: Motion) {
        self.pause = None;
        self.under_way.retain(|stride| !stride.is_handed_on);
        let depth = match motion {
            Motion::Over => depth,
            Motion::In => usize::MAX,
            Motion::Out => depth - 1,
            Motion::Continue | Motion::Back | Motion::Rewind => return,
        };
        self.under_way.push(Stride { thread, depth, is_handed_on: false });
    }

    /// A stride goes on in the threads that begin within its depth, and in any once its own has
    /// ended. Otherwise a step at a fork or a join would let the run go to its end.
    pub(crate) fn reason_to_stop(
        &mut self,
        arrival: &Arrival,
        has_ended: impl Fn(ThreadId) -> bool,
    ) -> Option<StoppedEventReason> {
        let mut reason = self.pause.clone();
        for stride in self.under_way.iter_mut().filter(|stride| arrival.depth <= stride.depth) {
            if stride.thread == arrival.thread || arrival.is_new_thread || has_ended(stride.thread)
            {
                stride.is_handed_on = true;
                reason = Some(StoppedEventReason::Step);
            }
        }
        reason
    }

    /// A stop for any reason ends the thread's stride.
    pub(crate) fn end(&mut self, thread: ThreadId) {
        self.under_way.retain(|stride| stride.thread != thread);
    }
}
