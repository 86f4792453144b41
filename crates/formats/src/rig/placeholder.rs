//! `${path}` placeholders, and the paths that name variables.

use std::ops::Range;

use crate::Embedded;

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

fn is_path_part(c: char) -> bool {
    is_name_part(c) || ".[]".contains(c)
}

/// The name and further parts of `a.b[0]`, if the text is such a path.
pub fn parts(path: &str) -> Option<Vec<&str>> {
    fn name(text: &str) -> Option<(&str, &str)> {
        Some(text.split_at(text.find(|c| !is_name_part(c)).unwrap_or(text.len())))
            .filter(|(name, _)| !name.is_empty())
    }
    let (first, mut rest) = name(path)?;
    let mut parts = vec![first];
    while !rest.is_empty() {
        let is_index = |(index, _): &(&str, &str)| index.parse::<usize>().is_ok();
        let (part, after) = rest
            .strip_prefix('.')
            .map_or_else(|| rest.strip_prefix('[')?.split_once(']').filter(is_index), name)?;
        parts.push(part);
        rest = after;
    }
    Some(parts)
}

/// The name that a path begins with.
pub fn root(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

/// The place of the path in each placeholder, less `${` and `}`. In a command, `\${x}` is none.
pub fn find(text: &str, is_command: bool) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'$', text.as_bytes()).filter_map(move |at| {
        let start = text[at..].starts_with("${").then_some(at + 2)?;
        let end = start + text[start..].find(|c| !is_path_part(c))?;
        let is_escaped = is_command && (at - text[..at].trim_end_matches('\\').len()) % 2 == 1;
        (text[end..].starts_with('}') && !is_escaped && parts(&text[start..end]).is_some())
            .then_some(start..end)
    })
}

/// The path, if the text is one placeholder and nothing else.
pub fn lone(text: &str) -> Option<&str> {
    text.strip_prefix("${")?.strip_suffix('}').filter(|path| parts(path).is_some())
}

pub(crate) fn being_typed(line: &str, column: usize) -> Option<(Embedded, Range<usize>)> {
    let before = line[..column].trim_end_matches(is_path_part);
    let end = line.len() - line[column..].trim_start_matches(is_path_part).len();
    before.ends_with("${").then_some((Embedded::Variable, before.len()..end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_makes_a_placeholder() {
        let text = r"${a-b.c[0].1} ${f%.c} ${x:-${é}} ${a.} ${a[@]} \${gone} \\${kept} ${";
        assert_eq!(
            find(text, true).map(|range| &text[range]).collect::<Vec<_>>(),
            ["a-b.c[0].1", "é", "kept"]
        );
        assert_eq!(parts("a-b.c[0].1").unwrap(), ["a-b", "c", "0", "1"]);
    }
}
