import { commands, type Disposable, window, workspace } from "vscode";

import { inert, messageOf } from "./text";

/** A part of the extension, which takes back what it has registered when it is disposed of. */
export abstract class Part implements Disposable {
  private readonly owned: Disposable[] = [];

  protected own<T extends Disposable>(disposable: T): T {
    this.owned.push(disposable);
    return disposable;
  }

  protected command(name: string, handler: (argument: never) => unknown): void {
    const guarded = (argument: never) => reportingErrors(() => handler(argument));
    this.own(commands.registerCommand(`waypost.${name}`, guarded));
  }

  /** Makes a function that calls `action` once it has itself not been called for a moment. */
  protected debounced(action: () => Promise<void>, milliseconds = 150): () => void {
    let timer: NodeJS.Timeout | undefined;
    this.own({ dispose: () => clearTimeout(timer) });
    return () => {
      clearTimeout(timer);
      // Nobody asked for this work, and the next change tries it again.
      timer = setTimeout(() => void action().catch(console.warn), milliseconds);
    };
  }

  dispose(): void {
    for (const disposable of this.owned.splice(0)) disposable.dispose();
  }
}

/** An error may quote a workflow, so VS Code is not left to show it. */
export async function reportingErrors(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    void window.showErrorMessage(inert(`waypost: ${messageOf(error)}`));
  }
}

export function requireTrust(): void {
  if (!workspace.isTrusted) throw new Error("nothing runs in a workspace that is not trusted");
}

/** Sets a key for the `when` clauses of package.json. */
export function setContext(name: string, value: unknown): void {
  void commands.executeCommand("setContext", `waypost.${name}`, value);
}
