// A numbered diff, with cards at their lines.

/** One row for each hunk's heading and each line. `line` is its number in head. */
function rowsOf(file) {
  return file.hunks.flatMap((hunk) => {
    let [old, line] = [hunk.old, hunk.new];
    const rows = hunk.lines.filter((text) => "+- ".includes(text[0])).map((text) => ({
      sign: text[0],
      text: text.slice(1),
      old: text[0] === "+" ? undefined : old++,
      line: text[0] === "-" ? undefined : line++,
      cards: [],
    }));
    return [{ heading: joined([`@@ line ${hunk.new}`, hunk.heading]), cards: [] }, ...rows];
  });
}

/** Puts a card under the last changed line of its range, or else under its first. */
function pin({ place, card }, file) {
  const covered = file.rows.filter(({ line }) => line >= place.line && line <= (place.end_line ?? place.line));
  const isChanged = (row) => row.sign === "+" || file.rows[file.rows.indexOf(row) - 1].sign === "-";
  for (const row of covered) row.marked = true;
  (covered.findLast(isChanged) ?? covered[0] ?? file).cards.push(card);
}

function diffRow(row) {
  if (row.heading) return make("div.hunk", row.heading);
  const tone = { "+": "added", "-": "removed" }[row.sign] ?? "";
  return [
    make(`div.line.${tone}.${row.marked ? "marked" : ""}`, { "data-line": row.line },
      make("span", { "aria-hidden": "true" }, row.old && String(row.old)),
      make("span", row.line && String(row.line)),
      make("span", row.sign),
      make("code", row.text)),
    row.cards,
  ];
}

function diffFile(file) {
  const fate = !file.new ? "deleted" : !file.old ? "new" : file.old !== file.new && `was ${file.old}`;
  return make("div.file",
    make("h4", make("code", file.new ?? file.old), fate && [" ", tag("neutral", fate)]),
    file.cards.length > 0 && [make("div.hunk", "On no line that the diff shows"), file.cards],
    file.rows.map(diffRow));
}

/** Each item is a `card` and its `place`. Returns the diff, and the items that are on none of its files. */
function annotatedDiff(diff, items) {
  if (typeof diff === "string") return { drawn: diff && patch(diff), elsewhere: items };
  const files = diff.map((file) => ({ ...file, rows: rowsOf(file), cards: [] }));
  const elsewhere = [];
  for (const item of items) {
    const file = files.find((each) => (each.new ?? each.old) === item.place.path);
    if (file) pin(item, file);
    else elsewhere.push(item);
  }
  return { drawn: files.map(diffFile), elsewhere };
}
