"use strict";
// Text reaches the page only as text nodes, never as markup.
const MARKS = {
  found: ["✓", "found"], partly: ["◐", "partly found"], missed: ["–", "missed"],
  quiet: ["○", "clean and quiet"], noisy: ["•", "clean but flagged"], failed: ["✕", "failed"],
  excluded: ["⊘", "excluded"], error: ["!", "not measured"], missing: ["?", "missing"],
};
const PAGE = 100;
const byId = (id) => document.getElementById(id);
const data = (id) => JSON.parse(byId(id).textContent);
const index = data("index").map((subject, number) => ({ ...subject, number }));
let shown = PAGE;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat(3)) if (child) element.append(child);
  return element;
}

const unique = (values) => [...new Set(values)];
const place = (item) => [item.path, item.line].filter(Boolean).join(":");
const note = (text) => text && make("p", "note", text);
const tag = (tone, text) => make("span", `tag ${tone}`, text);
const folded = (title, body) => make("details", "", make("summary", "note", title), body);
const mark = (name) =>
  Object.assign(make("span", `mark ${name}`, MARKS[name][0]), { title: MARKS[name][1] });

function diff(text) {
  const tones = { "+": "added", "-": "removed", "@": "hunk" };
  return make("pre", "", text.trimEnd().split("\n").map((line) => make("span", tones[line[0]], line)));
}

function verification(check) {
  const ran = check.stopped_at ? `Stopped at the check ${check.stopped_at}.` : "Passed all six checks.";
  const oracle = check.oracle && `Oracle: ${check.oracle}${check.blocking ? ", blocking" : ""}.`;
  const read = check.disputed && `Disputed: ${check.objection ?? ""}`;
  return [
    note([check.executed && ran, oracle, read].filter(Boolean).join(" ")),
    check.output && folded("Test output", make("pre", "", check.output)),
  ];
}

function finding([said, grade]) {
  const [tone, label] = !grade ? ["skipped", "not scored"] : grade.valid ? ["valid", "valid"]
    : grade.weight === 0 ? ["skipped", "counts neither way"] : ["invalid", "unconfirmed"];
  const verdicts = (grade?.verdicts ?? []).map((verdict, number) =>
    note(`Defect ${number + 1}: ${verdict.match ? "same" : "different"}. ${verdict.reason ?? ""}`));
  return make("article", tone,
    make("p", "", tag(tone, label), " ", make("code", "", place(said))),
    make("p", "said", said.message),
    note(grade?.reason),
    verdicts.length && folded("The judge's reasons", verdicts),
    said.fix && folded("Fix", diff(said.fix)),
    said.repro?.patch && folded("Reproduction", diff(said.repro.patch)),
    said.verification && verification(said.verification));
}

function review(run) {
  const hits = (run.retrieved ?? []).map((hit) =>
    note(`${hit.project}, similarity ${hit.similarity.toFixed(2)}: ${hit.body}`));
  return [
    make("h3", "", `Run ${run.run} `, tag(run.mark, MARKS[run.mark][1])),
    run.transcript && make("p", "", Object.assign(make("a", "", "Transcript"), { href: run.transcript })),
    run.tool_calls && note(`Tool calls: ${run.tool_calls.made}. Failed or refused: ${run.tool_calls.failed}.`),
    run.problem && make("pre", "", run.problem),
    run.findings.length ? run.findings.map(finding) : note("No findings."),
    hits.length && folded("Retrieved", hits),
    run.output && folded("Output", make("pre", "", run.output)),
  ];
}

function inspect(subject, reviewer) {
  const detail = data(`subject-${subject.number}`);
  const dialog = byId("review");
  const close = Object.assign(make("button", "", "Close"), { onclick: () => dialog.close() });
  const defects = detail.defects.map((defect, number) => make("article", "",
    make("p", "said", `${number + 1}. ${defect.description}`),
    note([place(defect), defect.category, defect.severity, defect.counted === false && "optional"]
      .filter(Boolean).join(" · "))));
  dialog.replaceChildren(close, make("div", "",
    make("h2", "", `${reviewer} on ${subject.id}`), note(detail.title),
    make("h3", "", "Known defects"), defects.length ? defects : note("None."),
    detail.reviews.filter((run) => run.reviewer === reviewer).map(review),
    detail.diff && [make("h3", "", "The change"), diff(detail.diff)]));
  dialog.showModal();
}

function draw() {
  const [search, group, reviewer, wanted] =
    ["search", "group", "reviewer", "mark"].map((id) => byId(id).value);
  const members = index.filter((subject) => subject.group === group);
  const reviewers = unique(members.flatMap((subject) => Object.keys(subject.cells)))
    .filter((name) => !reviewer || name === reviewer);
  const rows = members.filter((subject) =>
    `${subject.id} ${subject.project}`.toLowerCase().includes(search.toLowerCase())
    && (!wanted || reviewers.some((name) => subject.cells[name]?.includes(wanted))));
  const cell = (subject, name) => make("td", "", subject.cells[name] && Object.assign(
    make("button", "", subject.cells[name].map(mark)),
    { onclick: () => inspect(subject, name), ariaLabel: `${name} on ${subject.id}` }));
  byId("grid").replaceChildren(
    make("thead", "", make("tr", "", ["subject", ...reviewers].map((name) => make("th", "", name)))),
    make("tbody", "", rows.slice(0, shown).map((subject) =>
      make("tr", "", make("td", "", subject.id), reviewers.map((name) => cell(subject, name))))));
  byId("count").textContent = `${rows.length} of ${members.length} subjects`;
  byId("more").hidden = rows.length <= shown;
}

const cells = index.flatMap((subject) => Object.entries(subject.cells));
const used = new Set(cells.flatMap(([, marks]) => marks));
const marks = Object.keys(MARKS).filter((name) => used.has(name));
byId("group").append(...unique(index.map(({ group }) => group)).map((name) => new Option(name, name)));
byId("reviewer").append(new Option("All reviewers", ""),
  ...unique(cells.map(([name]) => name)).map((name) => new Option(name, name)));
byId("mark").append(new Option("Any outcome", ""), ...marks.map((name) => new Option(MARKS[name][1], name)));
byId("legend").append(...marks.flatMap((name) => [mark(name), ` ${MARKS[name][1]}`]));
byId("filters").oninput = () => { shown = PAGE; draw(); };
byId("more").onclick = () => { shown += 5 * PAGE; draw(); };
draw();
