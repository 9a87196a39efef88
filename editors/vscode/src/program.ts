// Finding the engmem program. Nothing in a workspace has a say in which one is run.
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import * as vscode from "vscode";

const PACKED = `engmem-win32-${process.arch}/bin/engmem.exe`;

/** From a folder of the PATH. On Windows, npm puts only a script there, which needs a shell. */
const PLACES =
  process.platform === "win32"
    ? ["engmem.exe", `node_modules/engmem/node_modules/${PACKED}`, `../${PACKED}`]
    : ["engmem"];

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
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = folders.flatMap((folder) => PLACES.map((place) => join(folder, place)));
  return (setting ? [setting] : onPath).filter((file) => isAbsolute(file)).find(canRun);
}

export async function explainMissingProgram(): Promise<void> {
  const chosen = await vscode.window.showErrorMessage(
    "The engmem program was not found. To install it, run “cargo install --locked --path .” in a checkout of engmem. If you have it already, put its absolute path in the engmem.path setting.",
    "Open the Setting",
  );
  if (chosen) await vscode.commands.executeCommand("workbench.action.openSettings", "engmem.path");
}
