// Starts `engmem lsp`, and adds the Memory view. Every rule is the server's.
import { isAbsolute, join, relative } from "node:path";
import * as vscode from "vscode";
import { Decisions } from "./decisions";
import { explainMissingProgram, findProgram } from "./program";
import { Reader, SCHEME } from "./reader";
import { type Row, Server } from "./server";
import { type Content, MemoryView } from "./view";

const server = new Server();

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const [reader, decisions] = [new Reader(server), new Decisions(server)];
  let query = "";
  let file = fileOf(vscode.window.activeTextEditor);

  const view = (id: string, load: () => Promise<Content>): MemoryView =>
    new MemoryView(id, async () => (server.isRunning ? load() : { entries: [] }));
  const queue = view("engmem.queue", loadQueue);
  const ofFile = view("engmem.file", () => loadFile(file));
  const hits = view("engmem.hits", () => loadHits(query));

  function refresh(): void {
    for (const each of [queue, ofFile, hits, reader]) each.refresh();
  }

  async function restart(): Promise<void> {
    await server.stop();
    const program = findProgram();
    await vscode.commands.executeCommand("setContext", "engmem.isMissing", !program);
    if (!program) return void explainMissingProgram();
    await server.start(program, {
      changed: refresh,
      done: (done) => void decisions.confirm(done),
      executeCommand: (command, [argument]) => {
        if (command === "engmem.show") return reader.open(argument);
        if (command === "engmem.remember") return decisions.remember(argument);
        return server.execute(command, argument);
      },
    });
    refresh();
  }

  async function search(): Promise<void> {
    const typed = await vscode.window.showInputBox({
      prompt: "Ask in your own words",
      value: query,
    });
    if (typed === undefined) return;
    query = typed.trim();
    hits.refresh();
    await vscode.commands.executeCommand("engmem.hits.focus");
  }

  const commands: Record<string, (row: Row) => unknown> = {
    approve: (row) => decisions.take(row, "approve", "accept"),
    edit: (row) => decisions.take(row, "edit"),
    reject: (row) => decisions.take(row, "reject", "decline"),
    choose: (row) => decisions.choose(row),
    read: (row) => reader.open(row),
    goToCode,
    rememberSelection: () => rememberSelection(decisions),
    undoLast: () => decisions.undo(),
    search,
    refresh,
    restart,
  };
  context.subscriptions.push(
    queue,
    ofFile,
    hits,
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`engmem.${name}`, run),
    ),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, reader),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("engmem.path")) void restart();
    }),
    vscode.window.onDidChangeActiveTextEditor((editor) => {
      file = fileOf(editor) ?? file;
      ofFile.refresh();
    }),
  );
  await restart();
}

export function deactivate(): Promise<void> {
  return server.stop();
}

function fileOf(editor: vscode.TextEditor | undefined): vscode.Uri | undefined {
  const uri = editor?.document.uri;
  return uri?.scheme === "file" && vscode.workspace.getWorkspaceFolder(uri) ? uri : undefined;
}

async function loadQueue(): Promise<Content> {
  const groups = await server.queue();
  const badge = groups.reduce((sum, { total }) => sum + total, 0);
  return { entries: groups, badge, message: badge ? undefined : "Nothing needs you." };
}

async function loadFile(file: vscode.Uri | undefined): Promise<Content> {
  if (!file) return { entries: [], message: "Open a file to see what is known about it." };
  const entries = await server.memoriesOf(file);
  const none =
    "Nothing is known about this file. Select some lines, and right-click to add a memory.";
  return { entries, message: entries.length ? undefined : none };
}

async function loadHits(query: string): Promise<Content> {
  if (!query) return { entries: [] };
  const { rows, warnings } = await server.search(query);
  const heading = rows.length ? `Results for “${query}”.` : `Nothing matches “${query}”.`;
  const remarks = warnings.map((warning) => `Warning: ${warning}.`);
  return { entries: rows, message: [heading, ...remarks].join(" ") };
}

async function rememberSelection(decisions: Decisions): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return void vscode.window.showInformationMessage("Select some code first.");
  const { start, end } = editor.selection;
  const last = Math.max(start.line + 1, end.character > 0 ? end.line + 1 : end.line);
  await decisions.remember({ uri: editor.document.uri.toString(), lines: [start.line + 1, last] });
}

async function goToCode({ root, place }: Row): Promise<void> {
  if (!place) return;
  const [file, line] = [join(root, place[0]), Math.max(0, place[1] - 1)];
  // A cited path may have come from anyone.
  const inside = relative(root, file);
  if (inside.startsWith("..") || isAbsolute(inside)) return;
  const selection = new vscode.Range(line, 0, line, 0);
  await vscode.window.showTextDocument(vscode.Uri.file(file), { selection });
}
