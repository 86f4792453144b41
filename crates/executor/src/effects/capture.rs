//! A process whose two streams and status are all kept, for a workflow to read.

use serde_json::json;

use super::process::{Process, Tail, check_status};
use super::{Effect, MAX_VALUE_BYTES, Site};
use crate::store::Outcome;
use crate::{StepKind, Stream, platform};

/// What a shell gives for a program that it cannot find.
const NOT_FOUND: i32 = 127;

/// The output is stdout, and the details are `err`, `exitstatus` and `termsig`. A stdout that is
/// not UTF-8 is there too, as `out_in_hex`.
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
        let (mut out, mut err, mut log) = (Vec::new(), Vec::new(), Tail::default());
        let keep = |site: &mut Site<'_>, stream, text: &str, bytes: &[u8]| {
            let kept = if stream == Stream::Stdout { &mut out } else { &mut err };
            if kept.len() <= MAX_VALUE_BYTES {
                kept.extend_from_slice(bytes);
            }
            log.push(text);
            site.output(stream, text);
        };
        let exit = self.process.run(site, keep).await;
        let _ = site.reader.finish();
        let outcome = Outcome { log: log.into_text(), ..Outcome::default() };
        let Some(exit) = exit else { return Err(outcome) };
        if out.len().max(err.len()) > MAX_VALUE_BYTES {
            return Ok(Outcome { error: Some(super::past_the_limit()), ..outcome });
        }
        let (code, signal, error) = match exit {
            Ok(status) => (status.code(), platform::signal_of(status), check_status(status).err()),
            Err(why) if site.pid.get().is_none() => {
                err.extend_from_slice(why.as_bytes());
                (Some(NOT_FOUND), None, Some(why))
            }
            Err(why) => return Ok(Outcome { error: Some(why), ..outcome }),
        };
        let details = json!({
            "out_in_hex": str::from_utf8(&out).is_err().then(|| hex::encode(&out)),
            "err": String::from_utf8_lossy(&err),
            "exitstatus": code,
            "termsig": signal,
        });
        Ok(Outcome {
            output: String::from_utf8_lossy(&out).into_owned(),
            error: error.filter(|_| !self.allows_any_status),
            details: Some(details),
            ..outcome
        })
    }
}
