// The user's labels. `pytest-eyeful view` saves them. A saved page gives the lines to paste.

const token = document.querySelector("meta[name=eyeful-view]").content;
const draftKey = `eyeful-labels ${location.pathname} ${data("run").plan}`;
const labels = { file: data("run").labels ?? "eyeful-labels.jsonl", list: [], error: "" };

async function askServer(method, label) {
  const request = { method, headers: { "X-Eyeful-Token": token }, body: label && JSON.stringify(label) };
  const answer = await fetch("labels", request).then((response) => response.json()).catch(
    () => ({ error: "pytest-eyeful view does not answer. Start it again, and open its new address." }));
  if (answer.error) throw new Error(answer.error);
  Object.assign(labels, { file: answer.file, list: answer.labels, error: "" });
}

async function loadLabels() {
  try {
    if (token) await askServer("GET");
    else labels.list = JSON.parse(sessionStorage.getItem(draftKey)) ?? [];
  } catch (error) {
    labels.error = token ? error.message : "This browser will forget your labels on a reload.";
  }
}

/** Puts `label` in the place of `earlier`. Either may be absent. */
async function changeLabel(earlier, label) {
  if (token) return askServer(label ? "POST" : "DELETE", label ?? earlier);
  labels.list = present([labels.list.filter((each) => each !== earlier), label]);
  if (!labels.error) sessionStorage.setItem(draftKey, JSON.stringify(labels.list));
}

const wording = (message) => message.normalize().trim().split(/\s+/).join(" ");
const asLines = (list) => list.map((label) => `${JSON.stringify(label)}\n`).join("");

/** The same rule as store/labels.py: a label needs to fit only as far as it gives a place, and the most exact wins. */
function labelOf({ subject, said }) {
  const exactness = ({ line, path, dataset }) => 4 * Boolean(line) + 2 * Boolean(path) + Boolean(dataset);
  return labels.list.filter((label) => label.subject === subject.id
    && [undefined, subject.dataset.name].includes(label.dataset)
    && [undefined, said.path?.normalize()].includes(label.path?.normalize())
    && [undefined, said.line].includes(label.line)
    && wording(label.message) === wording(said.message))
    .sort((a, b) => exactness(b) - exactness(a))[0];
}

function newLabel(finding, choice, remark) {
  const { subject, said: { message, path, line, end_line } } = finding;
  // An earlier label keeps its own target, so that the new one replaces it.
  const target = labelOf(finding)
    ?? { subject: subject.id, message, path, line, end_line, dataset: subject.dataset.name };
  const { label, defect, defect_path, defect_line } = choice;
  return { ...target, label, defect, defect_path, defect_line, note: remark || undefined, format: 1 };
}

/** A label names its defect by its description, and also by its place if the description is shared. */
function matchOf({ description, path, line }, index, defects) {
  const isShared = defects.filter((each) => wording(each.description) === wording(description)).length > 1;
  const place = isShared && { defect_path: path, defect_line: line };
  return { label: "matches", defect: description, ...place, number: index + 1 };
}

/** The same rule as store/labels.py. */
function isChosen(label, choice) {
  if (typeof label.defect !== "string") return label.label === choice.label && label.defect === choice.number;
  return wording(label.defect) === wording(choice.defect ?? "")
    && ["defect_path", "defect_line"].every((part) => !label[part] || !choice[part] || label[part] === choice[part]);
}

function labelWords({ label, defect, defect_path: path, defect_line: line, number }) {
  if (!defect) return { real: "Real, but not in the key", wrong: "Wrong", neutral: "Counts neither way" }[label];
  if (number || typeof defect === "number") return `Matches defect ${number ?? defect}`;
  const start = wording(defect).replace(/^(.{60}).+/u, "$1…");
  return joined([`Matches “${start}”`, placeOf({ path, line })], " ");
}

function linesToPaste(list) {
  const box = make("textarea", { readonly: "", rows: Math.min(12, list.length + 2), "aria-label": "Lines to paste" },
    asLines(list));
  const onclick = () => {
    box.select();
    announce(document.execCommand("copy") ? "Copied." : "The lines are selected. Copy them.");
  };
  return [box, make("div.row", make("button", { onclick }, "Copy"))];
}

function labelStatus(finding, label) {
  if (token) return note(`Saved in ${labels.file}. The figures change when you next run pytest.`);
  const action = finding.grade?.label ? "Put this line in the place of its earlier label in" : "Add this line to";
  return [note(`Not saved yet. ${action} ${labels.file}:`), linesToPaste([label])];
}

/** The folded form under a finding. It is built when opened, as a page can hold hundreds. */
function labelForm(finding) {
  const [summary, body] = [make("summary"), make("div")];
  const form = make("details.labelling", summary, body);

  async function save(label, pressed) {
    let problem = "";
    await changeLabel(labelOf(finding), label).catch((error) => { problem = error.message; });
    for (const each of document.querySelectorAll(".labelling")) each.showTitle();
    showBody(problem);
    (body.querySelectorAll("button")[pressed] ?? summary).focus();
    if (!problem) announce(label ? `Labelled: ${labelWords(label)}.` : "The label is removed.");
  }

  function showBody(problem = labels.error) {
    const current = labelOf(finding);
    const choices = [
      ...defectsOf(finding.subject).map(matchOf),
      { label: "real" }, { label: "wrong" }, { label: "neutral" },
    ];
    const remark = make("input", {
      "aria-label": "Note", placeholder: "Note (optional)", value: current?.note ?? "",
      onkeydown: ({ key }) => { if (key === "Enter" && current) save(newLabel(finding, current, remark.value)); },
    });
    const buttons = choices.map((choice, index) => make("button", {
      title: choice.defect,
      "aria-pressed": String(Boolean(current) && isChosen(current, choice)),
      onclick: () => save(newLabel(finding, choice, remark.value), index),
    }, labelWords(choice)));
    fill(body,
      make("div.row", remark),
      make("div.row", buttons, current && make("button", { onclick: () => save() }, "Remove label")),
      problem && make("p.problem", { role: "alert" }, problem),
      current && labelStatus(finding, current));
  }

  form.showTitle = () => {
    const current = labelOf(finding);
    fill(summary, current ? tag("yours", `Your label: ${labelWords(current)}`) : "Label this verdict");
  };
  form.showTitle();
  form.ontoggle = () => { if (form.open) showBody(); };
  return form;
}

function labelsView() {
  const advice = token
    ? `Labels are saved in ${labels.file}.`
    : `A saved page cannot write files, so it collects your labels here as lines to add to ${labels.file}. `
      + "Under pytest-eyeful view, they are written for you.";
  const card = (label) => make("article.yours",
    make("div.row", tag("yours", labelWords(label)), label.subject, make("code", placeOf(label))),
    make("p.said", label.message), note(label.note));
  return {
    title: "Labels",
    summary: count(labels.list.length, "label"),
    content: [
      make("p", advice, " They count when pytest next runs with ", make("code", "--eyeful-labels"), "."),
      labels.error && make("p.problem", labels.error),
      !labels.list.length && note("None yet. Choose “Label this verdict” under any finding."),
      !token && labels.list.length > 0 && linesToPaste(labels.list),
      labels.list.map(card),
    ],
  };
}
