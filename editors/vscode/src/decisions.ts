// Passing a person's decisions to the server, and confirming them.
import * as vscode from "vscode";
import { type Choice, type Done, inert, type Row, type Server } from "./server";

/** When a row goes, the next one slides under the pointer, and must not get the second click of a double click. */
const SETTLING_MS = 600;

export class Decisions {
  private readonly undoable: Done[] = [];
  private settledAt = 0;

  constructor(private readonly server: Server) {}

  /** Takes the first of the choices that the server offers for this row. */
  async take(row: Row, ...wanted: string[]): Promise<void> {
    const choice = row.choices.find(({ choice }) => wanted.includes(choice));
    if (choice && Date.now() >= this.settledAt) await this.send(row, choice);
  }

  async choose(row: Row): Promise<void> {
    const choice = await vscode.window.showQuickPick(row.choices, { placeHolder: row.title });
    if (choice) await this.send(row, choice);
  }

  private async send({ root, seen }: Row, { choice, text }: Choice): Promise<void> {
    this.settledAt = Number.POSITIVE_INFINITY;
    await this.server.execute("engmem.decide", { root, seen, choice, text });
    this.settledAt = Date.now() + SETTLING_MS;
  }

  async remember(place: object): Promise<void> {
    const text = await vscode.window.showInputBox({
      title: "Remember something about these lines",
      prompt: "What should the next person know, and why?",
      ignoreFocusOut: true,
    });
    if (text?.trim()) await this.server.execute("engmem.remember", { ...place, text });
  }

  async confirm(done: Done): Promise<void> {
    for (const warning of done.warnings) void vscode.window.showWarningMessage(inert(warning));
    if (done.decision) this.undoable.push(done);
    const buttons = done.decision ? ["Undo"] : [];
    if (await vscode.window.showInformationMessage(inert(done.message), ...buttons))
      await this.undo(done);
  }

  async undo(done: Done | undefined = this.undoable.at(-1)): Promise<void> {
    if (!done) return void vscode.window.showInformationMessage("There is nothing to undo.");
    if (this.undoable.includes(done)) this.undoable.splice(this.undoable.indexOf(done), 1);
    await this.server.execute("engmem.undo", { root: done.root, decision: done.decision });
  }
}
