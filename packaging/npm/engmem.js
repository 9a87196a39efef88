#!/usr/bin/env node
// Starts the program from the package that npm has chosen for this platform.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";

const name = `engmem-${process.platform}-${process.arch}`;

/** @param {string} cause @returns {never} */
function fail(cause) {
  console.error(`error: ${cause}`);
  console.error(
    `hint: install engmem again without --omit=optional; if there is no ${name}, or this Linux has no glibc, build engmem with cargo`,
  );
  process.exit(3);
}

/** @returns {string} */
function program() {
  const file = process.platform === "win32" ? "engmem.exe" : "engmem";
  try {
    return createRequire(import.meta.url).resolve(`${name}/bin/${file}`);
  } catch {
    return fail(`the package ${name}, which holds the program, is not installed`);
  }
}

const child = spawn(program(), process.argv.slice(2), { stdio: "inherit" });
// A client that stops its MCP server signals only this process, so the signal is passed on.
/** @type {NodeJS.Signals[]} */
const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
for (const signal of signals) process.on(signal, () => child.kill(signal));
child.on("error", (cause) => fail(`engmem could not be started: ${cause.message}`));
child.on("exit", (code, signal) => {
  process.exitCode = code ?? 3;
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
});
