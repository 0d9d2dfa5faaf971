// The run's data, which the modules of report/page wrote into the page, and the words for it.

const parsed = new Map();

function data(id) {
  if (!parsed.has(id)) parsed.set(id, JSON.parse(byId(id).textContent));
  return parsed.get(id);
}

const datasets = data("datasets");
const comparisons = data("comparisons");
const subjectsByNumber = [];
for (const [number, dataset] of datasets.entries()) {
  const isAmbiguous = datasets.some((other) => other !== dataset && other.name === dataset.name);
  dataset.number = number;
  dataset.key = isAmbiguous ? `${dataset.name} by ${dataset.rule}` : dataset.name;
  dataset.reviewers = unique(dataset.subjects.flatMap(({ marks }) => marks.map(([name]) => name)));
  for (const subject of dataset.subjects) {
    subjectsByNumber[subject.number] = Object.assign(subject, { dataset, marks: new Map(subject.marks) });
  }
}

/** A subject's defects and reviews. Each finding knows its review, subject and index. */
function detailsOf(subject) {
  if (!subject.details) {
    subject.details = data(`subject-${subject.number}`);
    for (const review of subject.details.reviews) {
      review.findings.forEach((finding, index) => Object.assign(finding, { subject, review, index }));
    }
  }
  return subject.details;
}

/** `side` is "baseline", or undefined for this run. */
const reviewsOf = (subject, reviewer, side) =>
  detailsOf(subject).reviews.filter((review) => review.reviewer === reviewer && review.side === side);

const MARKS = {
  found: ["✓", "found"], partly: ["◐", "partly found"], missed: ["–", "missed"],
  quiet: ["○", "clean and quiet"], noisy: ["•", "clean but flagged"], failed: ["✕", "failed"],
  excluded: ["⊘", "excluded"], error: ["!", "not measured"], missing: ["?", "missing"],
};
const markIcon = (name) => make(`span.mark.${name}`, { "aria-hidden": "true" }, MARKS[name][0]);
const markWords = (name) => MARKS[name][1];

const VERDICTS = {
  valid: "valid", unconfirmed: "unconfirmed", neutral: "counts neither way", unscored: "not scored",
};

function verdictOf({ grade }) {
  if (!grade) return "unscored";
  if (grade.valid) return "valid";
  return grade.weight === 0 ? "neutral" : "unconfirmed";
}

const finds = (finding, defect) => Boolean(finding.grade?.defects?.includes(defect));

function placeOf({ path, line, end_line }) {
  return joined([path, line && (end_line > line ? `${line}–${end_line}` : line)], ":");
}
