import { EventEmitter, Range, Uri, ViewColumn, window, workspace } from "vscode";

import { Part } from "./part";
import type { Place } from "./protocol";

const SCHEME = "waypost";

/** Shows text of any length in a read-only editor, where none of it is markup. */
export class Documents extends Part {
  private readonly changed = this.own(new EventEmitter<Uri>());
  private readonly texts = new Map<string, string>();

  constructor() {
    super();
    this.own(
      workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
      }),
    );
    this.own(workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())));
  }

  /** package.json has lines wrap in files that end in `.waypost`. */
  async show(title: string, text: string): Promise<void> {
    const uri = Uri.from({ scheme: SCHEME, path: `${title.replaceAll("/", "∕")}.waypost` });
    this.texts.set(uri.toString(), text);
    this.changed.fire(uri);
    await window.showTextDocument(uri, { viewColumn: sourceColumn(), preserveFocus: true });
  }
}

export async function jumpTo({ file, line }: Place): Promise<void> {
  const selection = new Range(line - 1, 0, line - 1, 0);
  await window.showTextDocument(Uri.file(file), { selection, viewColumn: sourceColumn(file) });
}

/** Where the file or other text is already, so that the graph stays in view. */
function sourceColumn(file?: string): ViewColumn {
  const editors = window.visibleTextEditors.filter((editor) => editor.viewColumn);
  const editor = editors.find(({ document }) => document.fileName === file) ?? editors[0];
  return editor?.viewColumn ?? ViewColumn.One;
}
