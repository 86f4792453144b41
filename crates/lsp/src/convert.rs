//! Between waypost's values and the protocol's.

use lsp_types as lsp;
use waypost_ide::{CompletionKind, Completions};
use waypost_lint::{Finding, Severity};
use waypost_syntax::{LineIndex, Position, Span};

pub(crate) fn position(position: lsp::Position) -> Position {
    Position { line: position.line as usize, column: position.character as usize }
}

pub(crate) fn range(lines: &LineIndex<'_>, span: Span) -> lsp::Range {
    let at = |offset| {
        let Position { line, column } = lines.position(offset);
        lsp::Position::new(line as u32, column as u32)
    };
    lsp::Range::new(at(span.start()), at(span.end()))
}

pub(crate) fn diagnostic(lines: &LineIndex<'_>, finding: &Finding) -> lsp::Diagnostic {
    lsp::Diagnostic {
        range: range(lines, finding.location.span),
        severity: Some(match finding.severity {
            Severity::Error => lsp::DiagnosticSeverity::ERROR,
            Severity::Warning => lsp::DiagnosticSeverity::WARNING,
            Severity::Info => lsp::DiagnosticSeverity::INFORMATION,
        }),
        code: Some(lsp::NumberOrString::String(finding.rule.to_owned())),
        source: Some("waypost".to_owned()),
        message: finding.message.clone(),
        ..lsp::Diagnostic::default()
    }
}

pub(crate) fn completions(lines: &LineIndex<'_>, found: Completions<'_>) -> lsp::CompletionList {
    let range = range(lines, found.span);
    let items = found.items.into_iter().enumerate().map(|(rank, item)| lsp::CompletionItem {
        kind: Some(match item.kind {
            CompletionKind::Key => lsp::CompletionItemKind::PROPERTY,
            CompletionKind::Value => lsp::CompletionItemKind::ENUM_MEMBER,
            CompletionKind::Name => lsp::CompletionItemKind::REFERENCE,
            CompletionKind::Variable => lsp::CompletionItemKind::VARIABLE,
        }),
        detail: Some(item.detail.into_owned()).filter(|detail| !detail.is_empty()),
        documentation: (!item.doc.is_empty())
            .then(|| lsp::Documentation::String(format!("{:.300}", item.doc))),
        sort_text: Some(format!("{rank:03}")),
        text_edit: Some(lsp::TextEdit::new(range, format!("{}{}", item.label, item.suffix)).into()),
        label: item.label.into_owned(),
        ..lsp::CompletionItem::default()
    });
    lsp::CompletionList { is_incomplete: found.is_partial, items: items.collect() }
}
