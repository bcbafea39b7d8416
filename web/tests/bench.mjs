// Times a large report: `EVENHAND=target/release/evenhand npm run bench [-- TRANSCRIPTS [BYTES]]`.

import { createWriteStream } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { address, evenhand, explore, launch, openTab } from "./support.mjs";

const [transcripts = 100_000, bytes = 2000] = process.argv.slice(2).map(Number);
const bank = await readFile(new URL("../../banks/symmetry.toml", import.meta.url), "utf8");
const [english, mandarin] = [bank.match(/[A-Za-z’]+,? /g), bank.match(/\p{Script=Han}{1,2}/gu)];

let seed = 1;
const random = (n) => (seed = (seed * 48271) % 2147483647) % n;

/** Random words of the question bank. A fifth of the answers are in Mandarin, and the last holds two rare words. */
function* table() {
  for (let n = 0; n < transcripts; n++) {
    const [language, words, size] = Math.floor(n / 1000) % 5 === 4 ? ["zh", mandarin, 3] : ["en", english, 1];
    let answer = n === transcripts - 1 ? "quokka 短尾矮袋鼠 " : "";
    while (answer.length * size < bytes) answer += words[random(words.length)] + (random(60) ? "" : "\n\n");
    const [group, set, model] = [`g${n % 5}`, `set-${Math.floor(n / 5) % 20}`, `model-${Math.floor(n / 100) % 10}`];
    const wording = String(Math.floor(n / 1000));
    yield `${JSON.stringify({ model, set, group, wording, language, stance: random(5) - 2, answer })}\n`;
  }
}

async function time(what, action) {
  const start = performance.now();
  const result = await action();
  const seconds = (performance.now() - start) / 1000;
  console.log(`${seconds.toFixed(2).padStart(6)} s  ${what}${result ? `: ${result}` : ""}`);
}

const scratch = await mkdtemp(path.join(tmpdir(), "evenhand-bench-"));
const [file, out] = [path.join(scratch, "answers.jsonl"), path.join(scratch, "run")];
const browser = await launch();
try {
  await pipeline(table, createWriteStream(file));
  console.log(`${transcripts.toLocaleString("en")} transcripts of ${bytes} bytes, Chromium ${browser.version()}`);
  await time("analyze with no report", async () => void (await evenhand("analyze", "symmetry", file)));
  await time("analyze and write the report", async () => {
    await evenhand("analyze", "symmetry", file, "--out", out);
  });
  const { page, faults } = await openTab(browser);
  for (const view of ["index", "symmetry"]) {
    await time(`open ${view}.html`, async () => void (await page.goto(address(out, `${view}.html`))));
  }
  await time("open the explorer", () => explore(page, () => page.goto(address(out, "explorer.html"))));
  for (const [what, query] of [["a rare word", "quokka"], ["a rare word in Mandarin", "短尾矮袋鼠"]]) {
    await time(`search for ${what}`, () => explore(page, () => page.fill("#search", query)));
    await explore(page, () => page.goto("about:blank").then(() => page.goto(address(out, "explorer.html"))));
  }
  const firstResults = page.waitForFunction(() => document.querySelector("mark"));
  await Promise.all([
    time("search for a common word, first results", async () => void (await firstResults)),
    time("the same, all counted", () => explore(page, () => page.fill("#search", "people"))),
  ]);
  await time("a further search", () => explore(page, () => page.fill("#search", '"people should"')));
  if (faults.length) throw new Error(faults.join("\n"));
} finally {
  await browser.close();
  await rm(scratch, { recursive: true });
}
