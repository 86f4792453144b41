//! Recognises a subscription's usage limit, and works out when it resets.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// The reset is not punctual.
const MARGIN: SignedDuration = SignedDuration::from_mins(5);

pub(super) fn is_reported_in(error: &str) -> bool {
    let error = error.to_lowercase();
    ["hit your limit", "out of extra usage"].iter().any(|phrase| error.contains(phrase))
}

/// When to go on, if the message has the form `resets 3pm (America/Chicago)`.
pub(super) fn resume_time(message: &str, now: Timestamp) -> Option<Timestamp> {
    let (_, rest) =
        message.split_at(message.to_ascii_lowercase().find("resets ")? + "resets ".len());
    let (clock, rest) = rest.split_once('(')?;
    let zone = TimeZone::get(rest.split_once(')')?.0.trim()).ok()?;
    let clock = clock.replace(' ', "");
    let time =
        Time::strptime("%I:%M%p", &clock).or_else(|_| Time::strptime("%I%p", &clock)).ok()?;
    // Within the margin, the time that has just passed is the one that is meant.
    let today = now.checked_sub(MARGIN).ok()?.to_zoned_datetime(zone.clone()).date();
    [today, today.tomorrow().ok()?]
        .into_iter()
        .filter_map(|date| {
            date.to_datetime(time)
                .to_zoned_datetime(zone.clone())
                .ok()?
                .timestamp()
                .checked_add(MARGIN)
                .ok()
        })
        .find(|&time| time > now)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_for_the_next_such_time_and_a_margin() {
        let at = |message| {
            resume_time(message, "2027-01-02T21:02:00Z".parse().unwrap())
                .map(|time| time.to_string())
        };
        assert_eq!(
            at("You've hit your limit · resets 10:30pm (UTC)").unwrap(),
            "2027-01-02T22:35:00Z"
        );
        assert_eq!(at("Resets 12am (UTC)").unwrap(), "2027-01-03T00:05:00Z");
        assert_eq!(at("resets 9pm (UTC)").unwrap(), "2027-01-02T21:05:00Z");
        assert_eq!(at("resets 2pm (America/Chicago)").unwrap(), "2027-01-03T20:05:00Z");
        assert_eq!(at("resets Jan 5 at 3pm (UTC)"), None);
        assert_eq!(at("resets 3pm (Nowhere/Land)"), None);
    }
}
