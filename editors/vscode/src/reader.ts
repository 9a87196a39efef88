// A memory in full, as a plain-text document that cannot be edited.
import * as vscode from "vscode";
import type { Row, Server } from "./server";

export const SCHEME = "engmem";

export class Reader implements vscode.TextDocumentContentProvider {
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;

  constructor(private readonly server: Server) {}

  provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    return this.server.read(JSON.parse(uri.query));
  }

  async open({ root, ids }: Pick<Row, "root" | "ids">): Promise<void> {
    const name = ids.length === 1 ? ids[0]?.slice(0, 12) : `${ids.length} memories`;
    const query = JSON.stringify({ root, ids });
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}.txt`, query });
    const viewColumn = vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(uri, { preview: true, preserveFocus: true, viewColumn });
  }

  refresh(): void {
    for (const { uri } of vscode.workspace.textDocuments)
      if (uri.scheme === SCHEME) this.changes.fire(uri);
  }
}
