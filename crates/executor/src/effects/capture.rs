//! A process whose two streams and status are all kept, for a workflow to read.

use serde_json::json;

use super::process::{Process, Tail, check_status};
use super::{Effect, MAX_VALUE_BYTES, Site};
use crate::store::Outcome;
use crate::{StepKind, Stream, platform};

/// What a shell gives for a program that it cannot find.
const NOT_FOUND: i32 = 127;

/// The output is stdout, and the details are `err`, `exitstatus` and `termsig`.
pub(crate) struct Capture {
    pub(crate) process: Process,
    pub(crate) allows_any_status: bool,
}

impl Effect for Capture {
    const KIND: StepKind = StepKind::Process;

    fn request(&self) -> &str {
        &self.process.request
    }

    async fn perform(&self, site: &mut Site<'_>) -> Result<Outcome, Outcome> {
        let (mut output, mut err, mut log) = (String::new(), String::new(), Tail::default());
        let keep = |site: &mut Site<'_>, stream, text: &str| {
            let kept = if stream == Stream::Stdout { &mut output } else { &mut err };
            if kept.len() <= MAX_VALUE_BYTES {
                kept.push_str(text);
            }
            log.push(text);
            site.output(stream, text);
        };
        let exit = self.process.run(site, keep).await;
        let _ = site.reader.finish();
        let outcome = Outcome { log: log.into_text(), ..Outcome::default() };
        let Some(exit) = exit else { return Err(outcome) };
        if output.len().max(err.len()) > MAX_VALUE_BYTES {
            return Ok(Outcome { error: Some(super::past_the_limit()), ..outcome });
        }
        let (code, signal, error) = match exit {
            Ok(status) => (status.code(), platform::signal_of(status), check_status(status).err()),
            Err(why) if site.pid.get().is_none() => {
                err.clone_from(&why);
                (Some(NOT_FOUND), None, Some(why))
            }
            Err(why) => return Ok(Outcome { error: Some(why), ..outcome }),
        };
        Ok(Outcome {
            output,
            error: error.filter(|_| !self.allows_any_status),
            details: Some(json!({"err": err, "exitstatus": code, "termsig": signal})),
            ..outcome
        })
    }
}
