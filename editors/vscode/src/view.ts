// A list of memories in the side bar. Labels and tooltips are strings, which VS Code shows as text.
import { basename } from "node:path";
import * as vscode from "vscode";
import { type Group, inert, inWords, type Row } from "./server";

type Entry = Group | Row;

export interface Content {
  entries: Entry[];
  message?: string;
  badge?: number;
}

const ICONS: Record<string, [icon: string, colour: string]> = {
  outdated: ["error", "problemsErrorIcon.foreground"],
  doubtful: ["warning", "problemsWarningIcon.foreground"],
};

export class MemoryView implements vscode.TreeDataProvider<Entry>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view: vscode.TreeView<Entry>;

  constructor(
    id: string,
    private readonly load: () => Promise<Content>,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
  }

  /** VS Code asks for the entries again, or if the view is out of sight, once it is shown. */
  refresh(): void {
    this.changes.fire();
  }

  async getChildren(parent?: Entry): Promise<Entry[]> {
    if (parent) return "rows" in parent ? parent.rows : [];
    const failure = (error: unknown): Content => ({ entries: [], message: inWords(error) });
    const { entries, message, badge } = await this.load().catch(failure);
    this.view.message = message && inert(message);
    this.view.badge = badge ? { value: badge, tooltip: `${badge} to review` } : undefined;
    return entries;
  }

  getTreeItem(entry: Entry): vscode.TreeItem {
    return "rows" in entry ? itemOfGroup(entry) : itemOfRow(entry);
  }

  dispose(): void {
    this.view.dispose();
    this.changes.dispose();
  }
}

function itemOfGroup({ root, title, total, rows }: Group): vscode.TreeItem {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const item = new vscode.TreeItem(title, total > rows.length ? Collapsed : Expanded);
  const count = total > rows.length ? `first ${rows.length} of ${total}` : `${total}`;
  const hasSeveralFolders = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
  item.id = `${root} ${title}`;
  item.description = hasSeveralFolders ? `${count} in ${basename(root)}` : count;
  return item;
}

function itemOfRow(row: Row): vscode.TreeItem {
  const item = new vscode.TreeItem(row.title);
  const [icon, colour] = ICONS[row.outlook] ?? ["bookmark", "icon.foreground"];
  const choices = row.choices.map(({ choice }) => choice);
  item.id = `${row.root} ${row.ids}`;
  item.description = row.labels;
  item.tooltip = row.page.slice(0, 2000).trim();
  item.iconPath = new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour));
  item.contextValue = ["engmem", ...choices, row.place ? "place" : ""].join(" ");
  item.command = { title: "Read", command: "engmem.read", arguments: [row] };
  return item;
}
