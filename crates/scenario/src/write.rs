//! Writes scenario files.

/// As YAML that reads back the same, in a block or in a flow.
pub(crate) fn scalar(text: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || " _-./()<>=\"'!;".contains(c);
    let is_plain = text.starts_with(|c: char| c.is_alphanumeric() || "<_./".contains(c))
        && text.chars().all(is_safe)
        && !text.ends_with(' ')
        && !matches!(&*text.to_ascii_lowercase(), "null" | "<<");
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}
