//! The handlers. tower-lsp runs several at once on one task, so each does its work before its first
//! `.await`: that is what keeps an edit ahead of the request that follows it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use dashmap::DashSet;
use lsp_types::*;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tower_lsp::jsonrpc::Result;
use tower_lsp::{Client, LanguageServer};
use waypost_formats::{FileId, Format, Workflow};
use waypost_ide::Destination;
use waypost_syntax::{LineIndex, Unit};

use crate::documents::{Documents, path_of};
use crate::relay::Audience;
use crate::runs::Runs;
use crate::{commands, convert, diagnostics};

pub(crate) struct Backend {
    pub(crate) client: Client,
    pub(crate) documents: Arc<Documents>,
    pub(crate) folders: DashSet<PathBuf>,
    pub(crate) runs: Arc<Runs>,
    session: OnceLock<Session>,
}

/// What `initialize` settles.
pub(crate) struct Session {
    pub(crate) audience: Audience,
    unit: Unit,
    takes_links: bool,
    touched: mpsc::UnboundedSender<PathBuf>,
}

impl Backend {
    pub(crate) fn new(client: Client) -> Self {
        Self {
            client,
            documents: Arc::default(),
            folders: DashSet::new(),
            runs: Arc::default(),
            session: OnceLock::new(),
        }
    }

    pub(crate) fn session(&self) -> &Session {
        self.session.get().expect("tower-lsp calls no other handler before `initialize`")
    }

    pub(crate) async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        if let NumberOrString::String(token) = params.token
            && let Some(run) = self.runs.handle(Audience::run_of_token(&token))
        {
            run.cancel();
        }
    }

    fn touch(&self, uri: &Url) {
        // The publisher ends only with the server.
        let _ = self.session().touched.send(path_of(uri));
    }

    fn lines<'a>(&self, workflow: &'a Workflow, file: FileId) -> LineIndex<'a> {
        LineIndex::new(&workflow.sources[file].text, self.session().unit)
    }

    /// Answers a request about a position, if it is in a workflow.
    fn at<T>(
        &self,
        place: &TextDocumentPositionParams,
        answer: impl FnOnce(&Workflow, FileId, &LineIndex<'_>, usize) -> Option<T>,
    ) -> Option<T> {
        let (workflow, file) = self.documents.workflow_of(&path_of(&place.text_document.uri))?;
        let lines = self.lines(&workflow, file);
        answer(&workflow, file, &lines, lines.offset(convert::position(place.position)))
    }

    fn locate(&self, workflow: &Workflow, destination: &Destination<'_>) -> Option<Location> {
        let (path, range) = match *destination {
            Destination::Here(at) => (
                &*workflow.sources[at.file].path,
                convert::range(&self.lines(workflow, at.file), at.span),
            ),
            Destination::Elsewhere { path, line } => {
                (path, Range::new(Position::new(line as u32, 0), Position::new(line as u32, 0)))
            }
        };
        Some(Location::new(self.documents.uri_of(path)?.0, range))
    }
}

fn capabilities(unit: Unit) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(OneOf::Left(true)),
    };
    let triggers: BTreeSet<_> =
        Format::ALL.into_iter().flat_map(Format::completion_triggers).collect();
    ServerCapabilities {
        position_encoding: Some(if unit == Unit::Utf8 {
            PositionEncodingKind::UTF8
        } else {
            PositionEncodingKind::UTF16
        }),
        text_document_sync: Some(sync.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(triggers.into_iter().map(|&it| it.to_owned()).collect()),
            ..Default::default()
        }),
        definition_provider: Some(OneOf::Left(true)),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: commands::ALL.map(str::to_owned).into(),
            ..Default::default()
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            file_operations: None,
        }),
        ..Default::default()
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let client = &params.capabilities;
        let encodings =
            client.general.as_ref().and_then(|general| general.position_encodings.as_ref());
        let takes_utf8 =
            encodings.is_some_and(|encodings| encodings.contains(&PositionEncodingKind::UTF8));
        let unit = if takes_utf8 { Unit::Utf8 } else { Unit::Utf16 };
        let takes_links = client
            .text_document
            .as_ref()
            .and_then(|text| text.definition?.link_support)
            .unwrap_or_default();
        let folders = params.workspace_folders.into_iter().flatten().map(|folder| folder.uri);
        for uri in folders.chain(params.root_uri) {
            self.folders.insert(path_of(&uri));
        }
        let (touched, receiver) = mpsc::unbounded_channel();
        tokio::spawn(diagnostics::publish(
            self.client.clone(),
            self.documents.clone(),
            unit,
            receiver,
        ));
        self.session.get_or_init(|| Session {
            audience: Audience::new(self.client.clone(), client),
            unit,
            takes_links,
            touched,
        });
        let server_info = ServerInfo {
            name: "waypost".to_owned(),
            version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        };
        Ok(InitializeResult { capabilities: capabilities(unit), server_info: Some(server_info) })
    }

    async fn shutdown(&self) -> Result<()> {
        self.runs.cancel_all().await;
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.touch(&params.text_document.uri);
        self.documents.open(params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        self.documents.edit(&uri, version, params.content_changes, self.session().unit);
        self.touch(&uri);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.documents.save(&params.text_document.uri);
        self.touch(&params.text_document.uri);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.documents.close(&params.text_document.uri);
        self.touch(&params.text_document.uri);
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.documents.forget_disk();
        params.changes.iter().for_each(|change| self.touch(&change.uri));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        for folder in params.event.removed {
            self.folders.remove(&path_of(&folder.uri));
        }
        for folder in params.event.added {
            self.folders.insert(path_of(&folder.uri));
        }
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let trigger = params.context.and_then(|context| context.trigger_character);
        Ok(self.at(&params.text_document_position, |workflow, file, lines, offset| {
            // The client knows only one set of triggers, which is that of all formats together.
            if trigger.is_some_and(|it| !workflow.format().completion_triggers().contains(&&*it)) {
                return None;
            }
            Some(convert::completions(lines, waypost_ide::complete(workflow, file, offset)?).into())
        }))
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        Ok(self.at(&params.text_document_position_params, |workflow, file, lines, offset| {
            let jump = waypost_ide::go_to_definition(workflow, file, offset)?;
            let locations = jump
                .destinations
                .iter()
                .filter_map(|destination| self.locate(workflow, destination));
            if !self.session().takes_links {
                return Some(GotoDefinitionResponse::Array(locations.collect()));
            }
            let origin_selection_range = Some(convert::range(lines, jump.origin));
            let link = |Location { uri, range }| LocationLink {
                origin_selection_range,
                target_uri: uri,
                target_range: range,
                target_selection_range: range,
            };
            Some(GotoDefinitionResponse::Link(locations.map(link).collect()))
        }))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let uri = params.text_document.uri;
        Ok(self.documents.workflow_of(&path_of(&uri)).and_then(|(workflow, file)| {
            let range = convert::range(
                &self.lines(&workflow, file),
                waypost_ide::run_lens(&workflow, file)?,
            );
            let command = Command::new(
                "▶ Run".to_owned(),
                commands::RUN.to_owned(),
                Some(vec![json!({ "uri": uri })]),
            );
            Some(vec![CodeLens { range, command: Some(command), data: None }])
        }))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(
            self,
            &params.command,
            params.arguments.into_iter().next().unwrap_or_default(),
        )
        .await
    }
}
