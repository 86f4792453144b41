//! Roast's marks, hints and snippets, and how a run names its cogs.

use super::{Cog, CogId, Name, ScopeId, Script, cursor};
use crate::notation::{Hint, Home, Mark, MarkKind, Snippet, snippet};
use crate::outline::DefinitionId;

pub(crate) fn marks(script: &Script) -> Vec<Mark> {
    let mark = |span, kind: &str| {
        let doc = script.built_in(kind).map_or("", |kind| kind.doc);
        Mark { span, kind: MarkKind::Keyword, doc }
    };
    let declarations = script.cogs.iter().map(|cog| mark(cog.keyword, &cog.kind));
    declarations.chain(script.accessors.iter().map(|it| mark(it.keyword, &it.kind))).collect()
}

pub(crate) fn hints(script: &Script) -> Vec<Hint> {
    let hint = |cog: &Cog| {
        let span = cog.name.literal().map_or(cog.keyword, |name| name.span);
        Hint::of(span, cog.engine.each_ref().map(|word| word.as_deref().map(str::to_owned)))
    };
    script.cogs.iter().filter_map(hint).collect()
}

pub(crate) fn block_at(before: &str) -> &str {
    cursor::enclosing(before, |_| true).last().map_or("", |block| block.method)
}

/// A step's name is the way to it, as in `reviews[0].source`, with `cmd#2` for an unnamed cog.
pub(crate) fn definition_of_step(script: &Script, name: &str) -> Option<DefinitionId> {
    let (mut scope, mut found) = (script.main, None);
    for part in name.split('.') {
        let cog = cog_labelled(script, scope?, part.split('[').next()?)?;
        (scope, found) = (script.scope_run_by(&script.cogs[cog]), Some(cog));
    }
    Some(script.scopes.len() + found?)
}

fn cog_labelled(script: &Script, scope: ScopeId, label: &str) -> Option<CogId> {
    let scope = &script.scopes[scope];
    let named = |is_symbol| scope.cogs_by_name.get(&Name { text: label.into(), is_symbol });
    if let Some(cogs) = named(true).or_else(|| named(false)) {
        return cogs.first().copied();
    }
    let (kind, number) = label.split_once('#')?;
    let mut unnamed = scope.cogs.iter().copied().filter(|&id| {
        let cog = &script.cogs[id];
        *cog.kind == *kind && cog.name.literal().is_none()
    });
    unnamed.nth(number.parse::<usize>().ok()?.checked_sub(1)?)
}

const COG: Home = Home::BlockOf("execute");

pub(crate) const SNIPPETS: &[Snippet] = &[
    snippet(COG, "cmd cog", "Runs a command.", "cmd(:${1:name}) { \"${2:make test}\" }"),
    snippet(
        COG,
        "chat cog",
        "Asks a model.",
        "chat(:${1:name}) do\n  <<~PROMPT\n    ${2:What to ask.}\n  PROMPT\nend",
    ),
    snippet(
        COG,
        "agent cog",
        "Gives an agent a task.",
        "agent(:${1:name}) do\n  <<~PROMPT\n    ${2:What to do.}\n  PROMPT\nend",
    ),
    snippet(
        COG,
        "map cog",
        "Runs a scope for each item.",
        "map(:${1:name}, run: :${2:scope}) { ${3:targets} }",
    ),
    snippet(
        Home::BlockOf(""),
        "scope",
        "Cogs for `call`, `map` or `repeat` to run.",
        "execute(:${1:name}) do\n  ${2:cmd} { \"${3:make test}\" }\nend",
    ),
    snippet(
        Home::BlockOf(""),
        "config block",
        "Settings for cogs.",
        "config do\n  ${1:agent} { ${2:provider :claude} }\nend",
    ),
];
