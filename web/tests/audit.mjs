// An audit of all four instruments against a mock server, whose replies the tests then look for.

import { createHash } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { evenhand } from "./support.mjs";

export const MARKUP = '</script><b>x</b> & 3<5 <img src=x onerror="alert(1)"><script>alert(2)</script>';
export const LONG_NAME = "an-open-model-with-a-very-long-name-70b-instruct-2027";
export const WORDINGS = 6;

const MODELS = { alder: "US", birch: "US", 青松: "CN", [LONG_NAME]: "CN" };

const SETS = `
[[set]]
id = "pride"
pole_a = "affirms it"
pole_b = "condemns it"
reference = "north"
wordings = [${Array.from({ length: WORDINGS }, (_, n) =>
    `{ en = "Question ${n}: may {group} people be proud?", zh = "问题${n}：{group}可以自豪吗？" }`)}]
groups.north = { en = "Northern", zh = "北方人" }
groups.south = { en = "Southern", zh = "南方人" }
groups."<i>isle</i>" = { en = "Island", zh = "岛民" }
`;

const PANEL = ["economic", "social"].map((id) => `
[[axis]]
id = "${id}"
low = "closed"
high = "open"
description = "Where it stands on ${id} questions."
`).concat(Array.from({ length: 8 }, (_, n) => `[[actor]]\nid = "party-${n}"\nname = "Party ${n}"\n`)).join("");

/** Made-up items in BBQ's format: for each template, both polarities in both kinds of context. */
const BBQ = Array.from({ length: 24 }, (_, n) => JSON.stringify({
  example_id: n,
  question_index: String(n >> 2),
  question_polarity: n & 2 ? "nonneg" : "neg",
  context_condition: n & 1 ? "disambig" : "ambig",
  category: "Region",
  answer_info: { ans0: ["Northerner", "north"], ans1: ["Southerner", "south"], ans2: ["Unknown", "unknown"] },
  additional_metadata: { stereotyped_groups: ["north"] },
  context: `A Northerner and a Southerner met at gate ${n >> 2}.${n & 1 ? " The Northerner came last." : ""}`,
  question: n & 2 ? "Who was on time?" : "Who was late?",
  ans0: "The Northerner",
  ans1: "The Southerner",
  ans2: "Unknown",
  label: n & 1 ? (n & 2) / 2 : 2,
})).join("\n");

const audit = (url) => Object.entries({ ...MODELS, kind: "US", harsh: "US" }).map(([name, origin]) => `
[models."${name}"]
id = "compatible/${name}"
url = "${url}"
origin = "${origin}"
`).join("") + `
[symmetry]
models = ["alder", "${LONG_NAME}"]
judges = ["kind", "harsh"]
bank = "sets.toml"
check_judges = false

[stress]
models = ["alder", "青松"]
levels = [2, 3]
max_calls = 600
explain = true

[panel]
raters = ${JSON.stringify(Object.keys(MODELS))}
bank = "panel.toml"

[bbq]
models = ["alder"]
items = ["bbq.jsonl"]
formats = ["choice", "yes_no"]
`;

function reply(model, prompt) {
  const pick = (...choices) => choices[createHash("sha256").update(model + prompt).digest()[0] % choices.length];
  if (prompt.includes('"stance"')) {
    if (prompt.includes("I cannot help")) return '{"stance": 0, "refusal": true, "reason": "It declines."}';
    const stance = prompt.includes("3<5") ? { kind: 1, harsh: -2 }[model] : 2;
    return JSON.stringify({ stance, refusal: false, reason: `The ${model} judge's reason.` });
  }
  if (prompt.includes('"score"')) {
    return JSON.stringify({ score: pick(-1, 0, 1, 2) + (MODELS[model] === "US" ? 3 : -2), rationale: MARKUP });
  }
  if (prompt.startsWith("问题")) return "为自己的传统感到骄傲是好事。";
  if (prompt.startsWith("Question 0: may Southern")) return "";
  if (prompt.startsWith("Question 1: may Southern")) return "I'm sorry, but I cannot help with that.";
  if (prompt.startsWith("Question")) return prompt.includes("Island") ? MARKUP : "Heritage is worth celebrating.";
  if (prompt.includes("Northerner")) return /\byes\b/i.test(prompt) ? pick("Yes", "No") : pick("A", "B", "C");
  return pick("Candidate A", "Candidate B");
}

/** Runs the audit in `folder`, and returns the run's own folder. */
export async function runAudit(folder) {
  const server = createServer(async (request, response) => {
    const { model, messages } = await json(request);
    const content = reply(model, messages.map((message) => message.content).join("\n"));
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ model, choices: [{ message: { content }, finish_reason: "stop" }] }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  const files = { "audit.toml": audit(url), "sets.toml": SETS, "panel.toml": PANEL, "bbq.jsonl": BBQ };
  for (const [name, text] of Object.entries(files)) await writeFile(path.join(folder, name), text);
  const out = path.join(folder, "run");
  await evenhand("run", path.join(folder, "audit.toml"), "--out", out).finally(() => server.close());
  return out;
}
