// The address holds all of a view's state, as in #findings?by=mine&verdict=valid.

const PAGE_SIZE = 50;

function here() {
  const [view, query] = location.hash.slice(1).split(/\?(.*)/);
  return { ...Object.fromEntries(new URLSearchParams(query)), view };
}

function address({ view, ...state }) {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value)).toString();
  return `#${joined([view, query], "?")}`;
}

const link = (state, ...children) => make("a", { href: address(state) }, children);
const datasetAt = (at) => datasets.find(({ key }) => key === at.dataset) ?? datasets[0];

/** A link that looks like a button. It is shown as disabled where it leads nowhere. */
const step = (id, state, text) => state
  ? make("a.button", { id, href: address(state) }, text)
  : make("span.button", { "aria-hidden": "true" }, text);

const labelled = (label, control) =>
  make("div", make("label", { for: control.id }, label), control);

/** A menu for one key of the address. Options are [value, text], or [value, text, group]. */
function menu(label, key, options, chosen, next = (value) => ({ ...here(), page: "", [key]: value })) {
  if (options.length < 2) return null;
  const option = ([value, text]) => new Option(text, value, false, value === (chosen ?? ""));
  const groups = unique(options.map(([, , group]) => group)).map((group) => {
    const own = options.filter((each) => each[2] === group).map(option);
    return group ? make("optgroup", { label: group }, own) : own;
  });
  const onchange = ({ target }) => { location.hash = address(next(target.value)); };
  return labelled(label, make("select", { id: `choose-${key}`, onchange }, groups));
}

const plainOptions = (values) => values.map((value) => [value, value]);
const optionalMenu = (label, key, values, at) => values.length > 1
  && menu(label, key, [["", "All"], ...plainOptions(values)], at[key]);
const datasetMenu = (at) => menu("Dataset", "dataset", plainOptions(datasets.map(({ key }) => key)),
  datasetAt(at).key, (dataset) => ({ view: at.view, dataset }));

/** Typing replaces the address, so that Back does not go letter by letter. */
function searchBox(label, at) {
  const oninput = ({ target }) => {
    history.replaceState(null, "", address({ ...here(), page: "", q: target.value }));
    draw({ keepControls: true });
  };
  return labelled(label, make("input", { id: "search", type: "search", value: at.q ?? "", oninput }));
}

const contains = (texts, wanted) => !wanted || joined(texts, " ").toLowerCase().includes(wanted.toLowerCase());

/** The items of the page that the address names, and the links to the other pages. */
function paged(items, at, size = PAGE_SIZE) {
  const pages = Math.ceil(items.length / size);
  const page = Math.max(1, Math.min(pages, parseInt(at.page, 10) || 1));
  const pager = pages > 1 && make("nav.row.pager", { "aria-label": "Pages" },
    step("previous-page", page > 1 && { ...at, page: page - 1 }, "← Previous"),
    `Page ${page} of ${pages}`,
    step("next-page", page < pages && { ...at, page: page + 1 }, "Next →"));
  return [items.slice((page - 1) * size, page * size), pager];
}

function reviewAddress(subject, { reviewer, side, run }) {
  return { view: "subject", dataset: subject.dataset.key, id: subject.id, reviewer, side, run };
}

const findingAddress = ({ subject, review, index }) =>
  ({ ...reviewAddress(subject, review), finding: index + 1 });
