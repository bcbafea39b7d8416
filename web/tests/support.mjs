// The real binary, and a real browser that notes whatever a report must never do.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

const repository = path.resolve(import.meta.dirname, "../..");

/** Runs $EVENHAND, which may be relative to the repository, or else the debug build. */
export function evenhand(...args) {
  const named = process.env.EVENHAND ?? "target/debug/evenhand";
  const binary = [path.resolve(named), path.resolve(repository, named)].find(existsSync) ?? named;
  return promisify(execFile)(binary, args, { maxBuffer: Infinity });
}

export function launch() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = process.env.PATH.split(path.delimiter).flatMap((dir) => names.map((name) => path.join(dir, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("Chromium is not on PATH: install it, or name it in CHROMIUM");
  return chromium.launch({ executablePath });
}

export const address = (folder, page) => `${pathToFileURL(folder)}/report/${page}`;

/** A new tab, and a growing list of its errors and network requests. */
export async function openTab(browser, options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const faults = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => /^(file|data):/.test(request.url()) || faults.push(`requested ${request.url()}`));
  return { page, faults };
}

/** Does something in the explorer, waits for its answer, and returns the line that counts the results. */
export async function explore(page, action) {
  await page.evaluate(() => document.getElementById("results")?.removeAttribute("aria-busy"));
  await action();
  await page.waitForFunction(() => document.querySelector("#results[aria-busy=false]"));
  return page.textContent("#status");
}
