// Finding the engmem program. Nothing in a workspace has a say in which one is run.
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import * as vscode from "vscode";

function canRun(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The setting has machine scope, and a relative path would be read from some workspace. */
export function findProgram(): string | undefined {
  const setting = vscode.workspace.getConfiguration("engmem").get<string>("path");
  const name = process.platform === "win32" ? "engmem.exe" : "engmem";
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  return (setting ? [setting] : onPath).filter((file) => isAbsolute(file)).find(canRun);
}

export async function explainMissingProgram(): Promise<void> {
  const chosen = await vscode.window.showErrorMessage(
    "The engmem program was not found. To install it, run “cargo install --locked --path .” in a checkout of engmem. If you have it already, put its absolute path in the engmem.path setting.",
    "Open the Setting",
  );
  if (chosen) await vscode.commands.executeCommand("workbench.action.openSettings", "engmem.path");
}
