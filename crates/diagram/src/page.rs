//! A picture as one HTML file.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use waypost_formats::Place;

use crate::picture::{Node, Picture};
use crate::text::Escaped;

const STYLE: &str = concat!(include_str!("picture.css"), include_str!("page.css"));
const SCRIPT: &str =
    concat!(include_str!("viewer.js"), include_str!("page.js"), "startPage(Viewer);");

pub(crate) fn page(picture: &Picture) -> String {
    let mut steps = String::new();
    for Node { id, name, place: Place { file, line }, text } in &picture.nodes {
        // The page may be passed on, so it does not say where the workflow is kept.
        let file = file.file_name().unwrap_or_default().to_string_lossy();
        let [name, file, text] = [&**name, &file, text].map(Escaped);
        let _ = writeln!(
            steps,
            "<section id=\"step-{id}\" hidden><h2>{name}</h2><p>{file}:{line}</p><pre>\n{text}</pre></section>"
        );
    }
    let (title, svg) = (Escaped(&picture.title), &picture.svg);
    // A browser hashes the script with LF, and Git may have checked it out with CRLF.
    let script_digest = BASE64_STANDARD.encode(Sha256::digest(SCRIPT.replace("\r\n", "\n")));
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{script_digest}'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{STYLE}</style>
<main>{svg}</main>
<aside aria-live="polite">
<h1>{title}</h1>
<section><p>Click a step to read it. Drag or scroll to move, and hold Ctrl to zoom.</p></section>
{steps}</aside>
<script type="module">{SCRIPT}</script>
</html>
"#
    )
}
