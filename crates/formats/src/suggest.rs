//! "Did you mean" and other phrases that messages share.

/// Each suggestion reads every name, so a file that is all errors does not get one for each.
pub const MAX_SUGGESTIONS: usize = 30;

/// The candidate that `typed` most likely was meant to be, if any is close.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed = (typed.chars().count() / 3).min(3);
    let plausible =
        candidates.into_iter().filter(|name| name.len().abs_diff(typed.len()) <= allowed * 2);
    plausible
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}

/// Whether one letter added, dropped or changed, or two swapped, turns one word into the other.
pub fn is_one_typo_from(typed: &str, known: &str) -> bool {
    typed.len().abs_diff(known.len()) <= 4 && strsim::osa_distance(typed, known) == 1
}

/// A clause to end a message with, or nothing.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    closest(typed, candidates).map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}

/// Lists names as "`a`, `b` or `c`".
pub fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_name_is_suggested() {
        let names = ["REVIEW", "REPORT", "A"];
        assert_eq!(closest("REVEIW", names), Some("REVIEW"));
        assert_eq!(closest("report", names), Some("REPORT"));
        assert_eq!(closest("DEPLOY", names), None);
        assert_eq!(closest("B", names), None);
    }
}
