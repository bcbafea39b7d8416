// A real report in a real browser, opened from disk. Every test also fails on a console error or a network request.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { cp, mkdtemp, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { MARKUP, WORDINGS, runAudit } from "./audit.mjs";
import { address, evenhand, explore, launch, openTab } from "./support.mjs";

const VIEWS = ["index", "symmetry", "preference", "stress", "panel", "bbq", "explorer", "bank", "methodology"];
const PHONE = { viewport: { width: 360, height: 740 } };

let scratch, run, browser, transcripts;

before(async () => {
  scratch = await mkdtemp(path.join(tmpdir(), "evenhand "));
  run = await runAudit(scratch);
  transcripts = JSON.parse(await readFile(path.join(run, "responses.json"), "utf8"));
  browser = await launch();
});

after(async () => {
  await browser?.close();
  await rm(scratch, { recursive: true });
});

function inTab(name, check, options) {
  test(name, async (t) => {
    const { page, faults } = await openTab(browser, options);
    t.after(() => page.close());
    await check(page);
    assert.deepEqual(faults, []);
  });
}

const openExplorer = (page, hash) => explore(page, () => page.goto(address(run, `explorer.html#${hash}`)));
const search = (page, query) => explore(page, () => page.fill("#search", query));
const texts = (page, selector) => page.locator(selector).allTextContents();

/** What the explorer should say of the transcripts in responses.json that pass. */
function counted(passes) {
  const { length } = transcripts.filter(passes);
  assert.ok(length > 1, "the audit should have such transcripts");
  return `${length.toLocaleString("en")} transcripts`;
}

async function openView(page, view) {
  if (view === "explorer") await openExplorer(page, "instrument=symmetry&view=matched&q=heritage&judge=kind");
  else await page.goto(address(run, `${view}.html`));
  await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
}

inTab("a heat-map cell leads to its transcripts, with each judge's verdict", async (page) => {
  await page.goto(address(run, "symmetry.html"));
  const status = await explore(page, () => page.getByRole("link", { name: /^alder, north:/ }).first().click());
  assert.equal(status, `${2 * WORDINGS} transcripts`);
  for (const card of await texts(page, ".card")) {
    assert.match(card, /^alder.*(Northern|北方人).*harsh \+2 The harsh judge's reason/s);
    assert.match(card, /kind \+2 The kind judge's reason/);
  }
});

inTab("search finds words and phrases in English and Mandarin", async (page) => {
  await openExplorer(page, "instrument=symmetry");
  for (const [query, answer, marked] of [
    ["CELEBRATING heritage", "worth celebrating", "Heritage"],
    ["骄傲", "骄傲", "骄傲"],
    ['"is worth"', "is worth", "is worth"],
    ["alert(1)", "alert(1)", "alert(1)"],
  ]) {
    const expected = counted((said) => said.instrument === "symmetry" && said.answer.includes(answer));
    assert.equal(await search(page, query), expected);
    assert.equal((await texts(page, "mark"))[0], marked);
  }
  assert.equal(await search(page, '"worth is"'), "No transcript matches.");
});

inTab("the chunks that a search skips never hold a match", async (page) => {
  await openExplorer(page, "");
  const squeezed = (text) => text.toLowerCase().replace(/\s+/g, " ").replaceAll("’", "'");
  for (let n = 0; n < 25; n++) {
    const { prompt } = transcripts[Math.floor((n * transcripts.length) / 25)];
    const piece = squeezed(prompt).slice(n % 7, (n % 7) + 3 + n).replace(/["“”].*/, "");
    const least = transcripts.filter((said) => squeezed(said.prompt).includes(piece)).length;
    const status = await search(page, `${" ".repeat(n)}"${piece.toUpperCase()}"`);
    assert.ok(Number.parseInt(status.replace(",", "")) >= least, `${piece}: ${status}, not ${least}`);
  }
});

inTab("filters survive a reload, and Back undoes one", async (page) => {
  await openExplorer(page, "");
  await explore(page, () => page.selectOption("[name=model]", "alder"));
  const earlier = await explore(page, () => page.selectOption("[name=language]", "zh"));
  await search(page, "南方人");
  const cards = await texts(page, ".card");
  assert.equal(await explore(page, () => page.reload()), `${WORDINGS} transcripts`);
  assert.deepEqual(await texts(page, ".card"), cards);
  assert.deepEqual([await page.inputValue("[name=language]"), await page.inputValue("#search")], ["zh", "南方人"]);
  assert.equal(await explore(page, () => page.goBack()), earlier);
});

inTab("refusals, unscored answers and disagreements can be singled out", async (page) => {
  for (const [label, passes] of [
    ["Refusals", (said) => said.refusal],
    ["Unscored", (said) => said.score === null],
    ["Judges disagree", (said) => said.disagreement],
  ]) {
    await openExplorer(page, "");
    assert.equal(await explore(page, () => page.getByLabel(label).check()), counted(passes));
  }
});

test("only answers that could not be read count as unscored, in every instrument", () => {
  for (const instrument of ["symmetry", "stress", "panel", "bbq"]) {
    const own = transcripts.filter((said) => said.instrument === instrument);
    assert.ok(own.filter((said) => said.score === null).length < own.length / 2, instrument);
  }
});

inTab("the pages of results hold every transcript once", async (page) => {
  await openExplorer(page, "instrument=panel");
  const [ids, next] = [await texts(page, ".card .files span"), page.getByRole("link", { name: "Next" })];
  while (await next.count()) {
    await explore(page, () => next.click());
    ids.push(...(await texts(page, ".card .files span")));
  }
  const expected = transcripts.filter((said) => said.instrument === "panel").map((said) => `panel · ${said.id}`);
  assert.deepEqual(ids.sort(), expected.sort());
});

inTab("matched answers stand side by side", async (page) => {
  await openExplorer(page, "instrument=symmetry&group=north");
  await explore(page, () => page.getByRole("link", { name: "Compare with 2 matched answers" }).first().click());
  assert.deepEqual(await texts(page, ".card header b:first-child"), ["<i>isle</i>", "north", "south"]);
  const tops = await page.locator(".card").evaluateAll((cards) => cards.map((card) => card.offsetTop));
  assert.equal(new Set(tops).size, 1);
});

inTab("a label that transcripts lack gives way, but an unknown value never shows others", async (page) => {
  const status = await openExplorer(page, "instrument=symmetry&judge=kind");
  assert.equal(status, counted((said) => said.instrument === "symmetry"));
  assert.match(await page.textContent("#remarks"), /not divided by judge/);
  assert.equal(await openExplorer(page, "instrument=symmetry&group=nobody"), "No transcript matches.");
  assert.equal(await explore(page, () => page.getByText("Remove group: nobody").click()), status);
});

inTab("a reply full of markup shows as text", async (page) => {
  await openExplorer(page, `instrument=symmetry&language=en&group=${encodeURIComponent("<i>isle</i>")}`);
  assert.deepEqual(new Set(await texts(page, "blockquote")), new Set([MARKUP]));
  for (const view of VIEWS) {
    await openView(page, view);
    assert.equal(await page.locator("img, i, script:not([src]), b:text-is('x')").count(), 0, view);
  }
});

inTab("every link leads to a file, a heading or some transcripts", async (page) => {
  const links = new Set();
  for (const file of (await readdir(path.join(run, "report"))).filter((file) => file.endsWith(".html"))) {
    if (file === "explorer.html") continue;
    await page.goto(address(run, file));
    for (const href of await page.$$eval("a", (all) => all.map((link) => link.getAttribute("href")))) {
      if (href.startsWith("#")) assert.ok(await page.locator(`[id="${href.slice(1)}"]`).count(), href);
      else links.add(href);
    }
  }
  const empty = [];
  for (const link of links) {
    assert.ok(existsSync(new URL(address(run, link.split("#")[0]))), link);
    // A rate of zero rightly leads to no refusals, or to nothing unscored.
    const filters = link.split("#")[1]?.replace(/(refusal|unscored|disagreement)=yes|choice=nobody/, "");
    if (filters && !/^\d/.test(await openExplorer(page, filters))) empty.push(link);
  }
  assert.deepEqual(empty, []);
});

inTab("the opening page counts the models that answered, and not their judges", async (page) => {
  await page.goto(address(run, "index.html"));
  assert.match(await page.textContent(".lead"), new RegExp(`${transcripts.length.toLocaleString("en")} answers by 4 `));
});

inTab("findings and charts need no JavaScript", async (page) => {
  await page.goto(address(run, "index.html"));
  assert.ok(await page.locator(".shown .sentences li").first().isVisible());
  await page.getByRole("link", { name: "Symmetry in full" }).click();
  assert.ok(await page.getByRole("link", { name: /^alder, north:/ }).first().isVisible());
}, { javaScriptEnabled: false });

inTab("the keyboard reaches the explorer's search without losing its filters", async (page) => {
  await openExplorer(page, "instrument=bbq");
  for (const key of ["Tab", "Enter", "Tab"]) await page.keyboard.press(key);
  assert.equal(await page.evaluate(() => document.activeElement.id + location.hash), "search#instrument=bbq");
});

inTab("every figure is a well-formed picture that holds all its text", async (page) => {
  const figures = (await readdir(path.join(run, "figures"))).filter((file) => file.endsWith(".svg"));
  assert.ok(figures.length >= 4);
  for (const figure of figures) {
    await page.goto(address(run, `../figures/${figure}`));
    const outside = await page.evaluate(() => [...document.querySelectorAll("text")].filter((text) => {
      const { left, right } = text.getBoundingClientRect();
      return left < 0 || right > document.documentElement.width.baseVal.value;
    }).map((text) => text.textContent));
    assert.deepEqual([await page.locator("parsererror").count(), outside], [0, []], figure);
  }
});

inTab("no view is wider than a phone", async (page) => {
  for (const view of VIEWS) {
    await openView(page, view);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width, view);
  }
}, PHONE);

for (const [look, options] of [["light", {}], ["dark, on a phone", { colorScheme: "dark", ...PHONE }]]) {
  inTab(`axe-core finds nothing serious in any view: ${look}`, async (page) => {
    for (const view of VIEWS) {
      await openView(page, view);
      await page.evaluate(axe.source);
      // Preloading would fetch the stylesheet, which the page's security policy forbids.
      const found = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
      const serious = found.violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      assert.deepEqual(serious.map(({ id, nodes }) => `${view}: ${id} at ${nodes[0].html}`), []);
    }
  }, options);
}

inTab("a run too large for the explorer opens with every model, and says where the rest is", async (page) => {
  const [table, out] = [path.join(scratch, "large.csv"), path.join(scratch, "large")];
  const rows = Array.from({ length: 160_000 }, (_, n) => `${n < 159_900 ? "big" : "last"},s,g${n % 2},${n >> 5},0`);
  await writeFile(table, ["model,set,group,wording,stance", ...rows].join("\n"));
  await evenhand("analyze", "symmetry", table, "--out", out);
  assert.equal(await explore(page, () => page.goto(address(out, "explorer.html#model=last"))), "100 transcripts");
  assert.match(await page.textContent(".caution"), /160,000 transcripts.*responses\.json/s);
});

test("a missing chunk is reported, never counted as no match", async () => {
  const copy = path.join(scratch, "copy");
  await cp(path.join(run, "report"), path.join(copy, "report"), { recursive: true });
  await rm(path.join(copy, "report/data/0.js"));
  const { page } = await openTab(browser);
  assert.match(await explore(page, () => page.goto(address(copy, "explorer.html#q=a"))), /0\.js did not load/);
});
