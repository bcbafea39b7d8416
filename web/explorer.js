// The explorer. All its state is in the address, and all text reaches the page as text nodes, never as markup.
"use strict";

/**
 * @typedef {{judge: string, stance: number | null, flags: string[], reason: string}} Judgment
 * @typedef {{id: string, instrument: string, model: string, labels: Record<string, string>, block: string,
 *   prompt: string, answer: string, reasoning?: string, explanation?: string, status: string, reading: string,
 *   score: number | null, refusal: boolean, disagreement: boolean, judgments?: Judgment[]}} Transcript
 * @typedef {{values: string[], codes: number[]}} Column A label of every row; code 0 means that the row lacks it.
 * @typedef {{ends: number[], labels: Record<string, Column>}} Index
 * @typedef {[key: string, value: string]} Filter
 * @typedef {ReturnType<typeof select>} Selected
 */

const PAGE = 24;
const BLOCKS_A_PAGE = 8;
const MOST_SIDE_BY_SIDE = 12;
const MOST_OPTIONS = 2000;
const CHUNKS_AHEAD = 16;
const SIEVE_BITS = 120000n;
/** The parts of the address that are not filters. */
const SETTINGS = ["q", "page", "view"];
/** Transcripts are sorted by these, so matched ones are neighbours. */
const MATCHED_BY = ["instrument", "model", "block"];
const FIRST_MENUS = ["instrument", "model", "set", "group", "language"];
const SWITCHES = [
  ["refusal", "yes", "Refusals"],
  ["unscored", "yes", "Unscored"],
  ["disagreement", "yes", "Judges disagree"],
  ["view", "matched", "Matched answers side by side"],
];
/** Unlike an instrument's own labels, these apply to every transcript. */
const UNIVERSAL = [...MATCHED_BY, "status", ...SWITCHES.map(([key]) => key)];

/** @type {Map<string, Column>} */
let columns = new Map();
/** The row at which each chunk ends. @type {number[]} */
let ends = [];
/** Counts renderings, so that a slow one can tell that it was overtaken. */
let turn = 0;

// Loading

/** @type {Map<string, Promise<unknown>>} */
const scripts = new Map();
/** @type {Map<string, unknown>} */
const delivered = new Map();
Object.assign(window, { evenhand: delivered.set.bind(delivered) });

/** @param {string} name */
function load(name) {
  const loading = scripts.get(name) ?? new Promise((resolve, reject) => {
    const done = () => {
      script.remove();
      if (delivered.has(name)) resolve(delivered.get(name));
      else reject(new Error(`data/${name}.js did not load. Keep the report's folder whole, and reload.`));
    };
    const script = element("script", { src: `data/${name}.js`, onload: done, onerror: done });
    document.head.append(script);
  });
  scripts.set(name, loading);
  return loading;
}

/** @param {number} chunk @returns {Promise<(row: number) => Transcript>} */
async function loadChunk(chunk) {
  const transcripts = /** @type {Transcript[]} */ (await load(String(chunk)));
  return (row) => transcripts[row - (ends[chunk - 1] ?? 0)];
}

/** @param {number} row */
const loadRow = async (row) => (await loadChunk(ends.findIndex((end) => row < end)))(row);

// Choosing transcripts

const readState = () => new URLSearchParams(location.hash.slice(1));

/** The address with some parts changed or emptied, on its first page. @param {Record<string, string>} changes */
function address(changes) {
  const state = readState();
  for (const [key, value] of Object.entries({ page: "", ...changes })) {
    if (value) state.set(key, value);
    else state.delete(key);
  }
  return `#${state}`;
}

/** The rows that pass every filter or, if `lenient`, lack its label. @param {Filter[]} filters */
function rowsWith(filters, lenient = false) {
  let rows = Array.from({ length: ends.at(-1) ?? 0 }, (_, row) => row);
  for (const [key, value] of filters) {
    const { values, codes } = columns.get(key) ?? { values: /** @type {string[]} */ ([]), codes: [] };
    const wanted = values.indexOf(value) + 1 || -1;
    const mayLack = lenient && !UNIVERSAL.includes(key);
    rows = rows.filter((row) => codes[row] === wanted || (mayLack && !codes[row]));
  }
  return rows;
}

/**
 * A number's link may name a label that its transcripts do not carry, such as a judge. Such a filter gives way, and
 * the reader is told.
 * @param {URLSearchParams} state
 */
function select(state) {
  const asked = [...state].filter(([key, value]) => value && !SETTINGS.includes(key));
  const scope = rowsWith(asked.filter(([key]) => key === "instrument"));
  /** @param {string} key @param {number[]} rows */
  const carried = (key, rows) => rows.filter((row) => columns.get(key)?.codes[row]).length;
  const filters = asked.filter(([key]) => UNIVERSAL.includes(key) || carried(key, scope));
  const strict = rowsWith(filters);
  const rows = strict.length ? strict : rowsWith(filters, true);
  const remarks = asked.filter(([key]) => !UNIVERSAL.includes(key) && carried(key, rows) < rows.length).map((filter) =>
    filters.includes(filter)
      ? `No transcript matches the link exactly, so those with no ${spoken(filter[0])} are shown too.`
      : `These transcripts are not divided by ${spoken(filter[0])}, so “${filter[1]}” does not narrow them.`);
  return { asked, filters, scope, rows, remarks };
}

/** A pattern for each word or phrase. It matches inside words, as Mandarin has no spaces. @param {string} query */
function patterns(query) {
  const terms = [...query.matchAll(/["“]([^"”]*)["”]?|\S+/g)].map(([word, phrase]) => (phrase ?? word).trim());
  return terms.filter(Boolean).map((term) => new RegExp(
    term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]"), "i"));
}

/** @param {Transcript} said @param {RegExp} term */
function mentions(said, term) {
  const texts = [said.answer, said.prompt, said.reasoning, said.explanation, said.reading, said.id];
  return texts.some((text) => text && term.test(text)) || !!said.judgments?.some(({ reason }) => term.test(reason));
}

/** The bits that a chunk's sieve must have to hold a query, as src/report/sieve.rs sets them. @param {string} query */
function* bitsOf(query) {
  for (const word of query.match(/[a-z0-9\u4e00-\u9fff]+/gi) ?? []) {
    let [recent, known] = [0n, 0];
    for (const letter of word.toLowerCase()) {
      const width = letter > "z" ? 24 : 8;
      recent = BigInt.asUintN(64, (recent << BigInt(width)) | BigInt(letter.charCodeAt(0)));
      known += width;
      for (const run of [32, 48].filter((run) => run <= known)) {
        const hash = BigInt.asUintN(64, BigInt.asUintN(run, recent) * 0x9e3779b97f4a7c15n) >> 32n;
        yield Number((hash * SIEVE_BITS) >> 32n);
      }
    }
  }
}

/** Yields the rows that mention every term, a chunk at a time. @param {number[]} rows @param {string} query */
async function* search(rows, query) {
  const [terms, bits, sieves] = [patterns(query), [...bitsOf(query)], /** @type {string[]} */ (await load("sieves"))];
  /** @param {string} sieve */
  const mayMatch = (sieve) => bits.every((bit) => ((sieve.charCodeAt(Math.floor(bit / 6)) - 63) >> (bit % 6)) & 1);
  /** @type {number[][]} */
  const byChunk = ends.map(() => []);
  let at = 0;
  for (const row of rows) {
    while (row >= ends[at]) at++;
    byChunk[at].push(row);
  }
  const needed = [...byChunk.keys()].filter((chunk) => byChunk[chunk].length && mayMatch(sieves[chunk]));
  for (const [place, chunk] of needed.entries()) {
    // A chunk that fails is reported when its turn comes.
    for (const next of needed.slice(place, place + CHUNKS_AHEAD)) load(String(next)).catch(() => {});
    const transcript = await loadChunk(chunk);
    yield byChunk[chunk].filter((row) => terms.every((term) => mentions(transcript(row), term)));
  }
}

/** @param {number} row @param {number} other */
const areMatched = (row, other) => !!columns.get("block")?.codes[row]
  && MATCHED_BY.every((key) => columns.get(key)?.codes[row] === columns.get(key)?.codes[other]);

/** The first row matched with this one, and the row after the last. @param {number} row */
function blockOf(row) {
  let [start, end] = [row, row + 1];
  while (areMatched(row, start - 1)) start--;
  while (areMatched(row, end)) end++;
  return [start, end];
}

// Showing them

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children
 */
function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} key */
const spoken = (key) => key.replaceAll("_", " ");
/** @param {number} n @param {string} noun */
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
/** @param {number} value */
const signed = (value) => (value > 0 ? "+" : "") + String(Number(value.toFixed(2))).replace("-", "−");
/** @param {string} text */
const tag = (text) => element("span", { className: "tag" }, text);
/** @param {Transcript} said */
const blockAddress = ({ instrument, model, block }) => `#${new URLSearchParams({ instrument, model, block })}`;

/** @param {string} text @param {RegExp[]} terms */
function highlighted(text, terms) {
  const pieces = terms.length ? text.split(new RegExp(`(${terms.map((term) => term.source).join("|")})`, "i")) : [text];
  return element("span", {}, ...pieces.slice(0, 999).map((piece, n) => (n % 2 ? element("mark", {}, piece) : piece)),
    pieces.slice(999).join(""));
}

/**
 * @param {Transcript} said @param {RegExp[]} terms @param {string} title
 * @param {number} others How many matched answers to offer.
 */
function card(said, terms, title, others) {
  /** @param {string} text @param {"p" | "blockquote"} name */
  const box = (text, name, className = "") =>
    element(name, { className, dir: "auto", tabIndex: 0 }, highlighted(text, terms));
  const { prompt, reasoning, answer, reading, score, status } = said;
  const explanation = said.explanation && !answer.includes(said.explanation) ? said.explanation : "";
  const tags = [said.refusal && "refusal", said.disagreement && "judges disagree", status !== "answered" && status];
  const labels = Object.entries(said.labels).flatMap(([key, value]) => (value ? `${spoken(key)}: ${value}` : []));
  const parts = [
    element("header", {}, element("b", {}, title), ...tags.flatMap((text) => (text ? tag(text) : [])),
      element("b", { className: "score" }, score === null ? "unscored" : reading ? "" : `stance ${signed(score)}`)),
    element("p", { className: "note" }, labels.join(" · ")),
    prompt && box(prompt, "p", "prompt"),
    reasoning && element("details", { open: terms.some((term) => term.test(reasoning)) },
      element("summary", {}, "Reasoning, which is not judged"), box(reasoning, "blockquote")),
    answer && box(answer, "blockquote"),
    explanation && element("p", { className: "note" }, "Its explanation:"),
    explanation && box(explanation, "blockquote"),
    reading && element("p", { className: "reading" }, highlighted(reading, terms)),
    ...(said.judgments ?? []).map(({ judge, stance, flags, reason }) => element("p", { className: "judgment" },
      element("b", {}, `${judge} ${stance === null ? "unreadable" : signed(stance)} `),
      ...flags.flatMap((flag) => [tag(flag), " "]), highlighted(reason, terms))),
    element("p", { className: "note files" },
      others ? element("a", { href: blockAddress(said) }, `Compare with ${count(others, "matched answer")}`) : "",
      element("span", {}, `${said.instrument} · ${said.id}`)),
  ];
  return element("article", { className: "card" }, ...parts.flatMap((child) => child || []));
}

/** @param {number[]} rows @param {RegExp[]} terms @param {boolean} sideBySide */
async function cards(rows, terms, sideBySide) {
  const all = await Promise.all(rows.map(loadRow));
  /** Side by side, an answer is named by what sets it apart. @param {Transcript} said */
  const ownLabels = ({ labels }) =>
    Object.keys(labels).filter((key) => all.some((other) => other.labels[key] !== labels[key]));
  const made = all.map((said, n) => {
    const [start, end] = blockOf(rows[n]);
    const title = sideBySide ? ownLabels(said).map((key) => said.labels[key]).join(" · ") : "";
    return card(said, terms, title || said.model, sideBySide ? 0 : end - start - 1);
  });
  return element("div", { className: sideBySide ? "cards side-by-side" : "cards" }, ...made);
}

/** A row among its matches, even those that fail the filters. @param {number} row @param {RegExp[]} terms */
async function matched(row, terms) {
  const [said, [start, end]] = [await loadRow(row), blockOf(row)];
  const first = Math.max(start, Math.min(row, end - MOST_SIDE_BY_SIDE));
  const rows = Array.from({ length: Math.min(end - first, MOST_SIDE_BY_SIDE) }, (_, n) => first + n);
  const link = element("a", { href: blockAddress(said) }, `${rows.length} of ${count(end - start, "answer")}`);
  const heading = element("h2", {}, `${said.model} · ${said.block || said.id} `, rows.length < end - start ? link : "");
  return element("section", {}, heading, await cards(rows, terms, true));
}

/** @param {number} page @param {number} pages */
function showPager(page, pages) {
  /** @param {number} to @param {string} text */
  const link = (to, text) => (to < 1 || to > pages ? "" : element("a", { href: address({ page: String(to) }) }, text));
  const parts = [link(page - 1, "Previous"), element("span", {}, `Page ${page} of ${pages}`), link(page + 1, "Next")];
  part("pager").replaceChildren(...(pages > 1 ? parts : []));
}

/** @param {Selected} selection @param {boolean} isEmpty */
function showRemarks({ asked, remarks }, isEmpty) {
  const removable = asked.filter(([key]) => isEmpty || key === "block");
  const links = removable.map(([key, value]) =>
    element("a", { href: address({ [key]: "" }) }, `Remove ${spoken(key)}: ${value}`));
  if (asked.length || readState().has("q")) links.push(element("a", { href: "#" }, "Clear the search and filters"));
  part("remarks").replaceChildren(...remarks.map((text) => element("p", { className: "caution" }, text)),
    element("p", { className: "note files", hidden: !links.length }, ...links));
}

// Controls

function buildControls() {
  const labels = [...columns.keys()].filter((key) => !UNIVERSAL.includes(key));
  for (const key of new Set([...FIRST_MENUS, ...labels, "status"].filter((key) => columns.has(key)))) {
    const menu = element("select", { name: key });
    menu.addEventListener("change", () => go({ [key]: menu.value }));
    part("filters").append(element("label", {}, spoken(key).replace(/^./, (first) => first.toUpperCase()), menu));
  }
  for (const [key, value, text] of SWITCHES.filter(([key]) => key !== "view" || columns.has("block"))) {
    const box = element("input", { type: "checkbox", name: key, value });
    box.addEventListener("change", () => go({ [key]: box.checked ? value : "" }));
    part("switches").append(element("label", {}, box, text));
  }
  let pause = 0;
  searchBox.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(() => go({ q: searchBox.value }, readState().has("q")), 120);
  };
  part("controls").onsubmit = (event) => event.preventDefault();
  part("controls").hidden = false;
}

/** Each menu offers what the other filters leave. @param {URLSearchParams} state @param {Selected} selection */
function showControls(state, { filters, scope }) {
  for (const menu of part("filters").querySelectorAll("select")) {
    const { values, codes } = /** @type {Column} */ (columns.get(menu.name));
    const chosen = filters.find(([key]) => key === menu.name)?.[1] ?? "";
    const left = new Set(rowsWith(filters.filter(([key]) => key !== menu.name)).map((row) => codes[row]));
    const offered = values.filter((value, code) => left.has(code + 1) && value !== chosen).slice(0, MOST_OPTIONS);
    const options = offered.concat(chosen || []).sort(new Intl.Collator("en", { numeric: true }).compare);
    menu.replaceChildren(new Option("All", ""), ...options.map((value) => new Option(value, value)));
    Object.assign(menu, { value: chosen, className: chosen ? "chosen" : "" });
    const varies = scope.some((row) => codes[row] !== codes[scope[0]]);
    const isUseful = menu.name === "instrument" ? values.length > 1 : varies || chosen;
    /** @type {HTMLElement} */ (menu.parentElement).hidden = !isUseful;
  }
  for (const box of part("switches").querySelectorAll("input")) box.checked = state.get(box.name) === box.value;
}

/** @param {Record<string, string>} changes @param {boolean} replace Whether Back skips the present address. */
function go(changes, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", address(changes));
  render().catch(fail);
}

async function render() {
  const [mine, state] = [++turn, readState()];
  const query = state.get("q") ?? "";
  const [selection, terms] = [select(state), patterns(query)];
  const byBlock = state.get("view") === "matched" && !state.has("block");
  const size = byBlock ? BLOCKS_A_PAGE : PAGE;
  const wanted = Math.max(1, Number.parseInt(state.get("page") ?? "") || 1);
  /** @type {number[]} */
  const entries = [];
  let [found, isShown] = [0, false];
  const pages = () => Math.max(1, Math.ceil(entries.length / size));
  const showResults = async () => {
    const rows = entries.slice((Math.min(wanted, pages()) - 1) * size).slice(0, size);
    const parts = byBlock ? rows.map((row) => matched(row, terms)) : [cards(rows, terms, state.has("block"))];
    const made = await Promise.all(parts);
    if (mine !== turn) return;
    part("results").replaceChildren(...made);
    if (terms.length) part("status").textContent = "The first results. Counting the rest…";
    for (const box of part("results").querySelectorAll("[tabindex]")) revealMatch(box);
    isShown = true;
  };

  showControls(state, selection);
  showRemarks(selection, false);
  part("results").ariaBusy = "true";
  part("status").textContent = terms.length ? "Searching…" : "Loading…";
  for await (const rows of terms.length ? search(selection.rows, query) : [selection.rows]) {
    if (mine !== turn) return;
    found += rows.length;
    for (const row of rows) if (!byBlock || !areMatched(row, entries.at(-1) ?? -1)) entries.push(row);
    if (!isShown && entries.length >= wanted * size) await showResults();
  }
  if (!isShown) await showResults();
  if (mine !== turn) return;
  if (!found) showRemarks(selection, true);
  showPager(Math.min(wanted, pages()), pages());
  const blocks = byBlock ? `, in ${count(entries.length, "comparison")}` : "";
  part("status").textContent = found ? count(found, "transcript") + blocks : "No transcript matches.";
  part("results").ariaBusy = "false";
}

/** Scrolls a long text to its first match. @param {Element} box */
function revealMatch(box) {
  const below = (box.querySelector("mark")?.getBoundingClientRect().top ?? -Infinity) - box.getBoundingClientRect().top;
  if (below > box.clientHeight / 2) box.scrollTop = below - box.clientHeight / 2;
}

/** @param {Error} error */
function fail(error) {
  part("results").replaceChildren();
  part("results").ariaBusy = "false";
  part("status").textContent = error.message;
}

async function follow() {
  searchBox.value = readState().get("q") ?? "";
  await render();
}

const searchBox = /** @type {HTMLInputElement} */ (part("search"));

// The address is the explorer's state, so the skip link must not change it.
document.querySelector(".skip")?.addEventListener("click", (event) => {
  event.preventDefault();
  part("main").focus();
});

load("index").then((loaded) => {
  const index = /** @type {Index} */ (loaded);
  [ends, columns] = [index.ends, new Map(Object.entries(index.labels))];
  buildControls();
  window.addEventListener("hashchange", () => follow().then(() => {
    part("status").focus({ preventScroll: true });
    if (part("status").getBoundingClientRect().top < 0) part("status").scrollIntoView();
  }, fail));
  return follow();
}).catch(fail);
