//! The stretches of a file that can be folded away.

use std::collections::BTreeMap;

use waypost_formats::outline::Naming;
use waypost_formats::{FileId, Workflow};
use waypost_syntax::{LineIndex, Unit};

/// The last line of each fold by its first, both from 0. An editor that is given folds stops going
/// by indentation, so these are the definitions, front matter, and whatever else is indented.
pub fn folds(workflow: &Workflow, file: FileId) -> BTreeMap<usize, usize> {
    let text = &workflow.sources[file].text;
    let lines = LineIndex::new(text, Unit::Utf8);
    let line_of = |offset| lines.position(offset).line;
    let (mut folds, mut open, mut last) = (BTreeMap::new(), Vec::<(usize, usize)>::new(), 0);
    for number in 0..=line_of(text.len()) {
        let line = &text[lines.line(number)];
        let code = line.trim_start();
        if code.is_empty() {
            continue;
        }
        // A YAML list may stand at the same column as its key.
        let depth = 2 * (line.len() - code.len()) + usize::from(code.starts_with("- "));
        while let Some((first, _)) = open.pop_if(|(_, outer)| *outer >= depth) {
            folds.insert(first, last);
        }
        open.push((number, depth));
        last = number;
    }
    folds.extend(open.into_iter().map(|(first, _)| (first, last)));

    let definitions = workflow.outline.definitions.iter();
    for it in definitions.filter(|it| it.extent.file == file && it.naming != Naming::File) {
        let (first, last) = (line_of(it.extent.span.start()), line_of(it.extent.span.end()));
        folds.entry(first).and_modify(|known| *known = last.max(*known));
    }
    let parts = workflow.yaml_parts.iter().map(|part| part.location);
    for matter in parts.filter(|part| part.file == file && part.span.start() > 0) {
        folds.insert(0, line_of(matter.span.end()));
    }
    folds.retain(|first, last| *first < *last);
    folds
}
