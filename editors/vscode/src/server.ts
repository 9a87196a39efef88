// The language server, and the requests that engmem adds to the protocol.
import { homedir } from "node:os";
import * as vscode from "vscode";
import { LanguageClient, type Middleware } from "vscode-languageclient/node";

/** One memory, or the two sides of a conflict. All its strings are plain text. */
export interface Row {
  root: string;
  ids: string[];
  seen: string[];
  title: string;
  outlook: string;
  labels: string;
  page: string;
  place: [path: string, line: number] | null;
  choices: Choice[];
}

export interface Choice {
  choice: string;
  label: string;
  text: string | null;
}

export interface Group {
  root: string;
  title: string;
  total: number;
  rows: Row[];
}

export interface Done {
  root: string;
  message: string;
  warnings: string[];
  decision: string | null;
}

interface Listener {
  changed(): void;
  done(done: Done): void;
  executeCommand: Middleware["executeCommand"];
}

export class Server {
  private client: LanguageClient | undefined;

  get isRunning(): boolean {
    return this.client?.isRunning() ?? false;
  }

  async start(program: string, listener: Listener): Promise<void> {
    this.client = new LanguageClient(
      "engmem",
      // Windows looks for git in the working folder first.
      { command: program, args: ["lsp"], options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: "file" }],
        initializationOptions: { views: true },
        markdown: { isTrusted: false, supportHtml: false },
        middleware: { executeCommand: listener.executeCommand },
      },
    );
    this.client.onNotification("engmem/changed", listener.changed);
    this.client.onNotification("engmem/done", listener.done);
    await this.client.start();
  }

  async stop(): Promise<void> {
    if (this.isRunning) await this.client?.dispose();
    this.client = undefined;
  }

  private request<T>(method: string, params: object): Promise<T> {
    return this.client?.sendRequest<T>(method, params) ?? Promise.reject("engmem is not running");
  }

  queue(): Promise<Group[]> {
    return this.request("engmem/queue", {});
  }

  memoriesOf(file: vscode.Uri): Promise<Row[]> {
    return this.request("engmem/file", { uri: file.toString() });
  }

  search(query: string): Promise<{ rows: Row[]; warnings: string[] }> {
    return this.request("engmem/search", { query });
  }

  read(memories: Pick<Row, "root" | "ids">): Promise<string> {
    return this.request("engmem/read", memories);
  }

  /** Its confirmation comes as a notification, and a failure is shown. */
  async execute(command: string, argument: object): Promise<void> {
    try {
      await this.request("workspace/executeCommand", { command, arguments: [argument] });
    } catch (error) {
      void vscode.window.showErrorMessage(`Not done: ${inWords(error)}`);
    }
  }
}

/** VS Code makes a link of `[this](command:…)` even in a plain message. */
export const inert = (text: string): string => text.replaceAll("](", "] (");

export const inWords = (error: unknown): string =>
  inert(error instanceof Error ? error.message : String(error));
