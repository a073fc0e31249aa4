// What follows from the data and the reader's choices. Nothing here touches the document.

const MARKS = {
  labelled: "Label agrees",
  differs: "Label differs",
  disputed: "People disagree",
  split: "Split vote",
  up: "Up",
  down: "Down",
  changed: "Changed",
};

/** A sheet with no trace of what any judge or person has said. */
function veiledSheet(sheet) {
  const lists = ["levels", "estimates", "rule_of", "rules", "criteria", "labels", "withheld"];
  const emptied = [...lists, "split", "actions", "descriptions"].map((list) => [list, []]);
  return { ...sheet, ...Object.fromEntries(emptied) };
}

/** The records in a column for each score, with their marks. `base` is the sheet compared with. */
function arrange(records, sheet, base) {
  const rows = records.flatMap((record, row) => (record ? [row] : []));
  const unscored = sheet.scores.length;
  const columnOf = (row) => sheet.levels[row] ?? unscored;
  const ranked = rows.toSorted(
    (a, b) =>
      (sheet.levels[a] ?? -1) - (sheet.levels[b] ?? -1) ||
      (sheet.estimates[a] ?? 0) - (sheet.estimates[b] ?? 0),
  );
  const columns = sheet.scores.map(() => []);
  for (const row of ranked) (columns[columnOf(row)] ??= []).push(row);
  const labels = new Map(sheet.labels.map((label) => [label.row, label]));
  const sameScale = base != null && String(base.scores) === String(sheet.scores);
  const marks = base ? changeMarks(rows, sheet, base, sameScale) : labelMarks(sheet);
  const markOf = new Map();
  for (const [mark, marked] of marks) for (const row of marked) markOf.set(row, mark);
  return { sheet, base, sameScale, rows, ranked, columns, columnOf, labels, marks, markOf };
}

/** A record may have several. Its dot shows the last. */
function labelMarks({ labels, levels, split }) {
  const rowsWhere = (holds) => labels.filter(holds).map(({ row }) => row);
  return new Map([
    ["labelled", rowsWhere(({ row, level }) => levels[row] === level)],
    ["split", split],
    ["differs", rowsWhere(({ row, level }) => levels[row] !== level)],
    ["disputed", rowsWhere(({ given }) => given.some(({ score }) => score !== given[0].score))],
  ]);
}

function changeMarks(rows, sheet, base, sameScale) {
  const marks = new Map(["up", "down", "changed"].map((mark) => [mark, []]));
  for (const row of rows) {
    const [from, to] = [base.levels[row], sheet.levels[row]];
    if (base.scores[from] === sheet.scores[to]) continue;
    const ordered = sameScale && from != null && to != null;
    marks.get(ordered ? (to > from ? "up" : "down") : "changed").push(row);
  }
  return marks;
}

const midpoint = ({ min, max }) => (min + max) / 2;

/** Whether a criterion is true of a record, or in the upper half of its range. */
const holds = (criterion, row) => (criterion.values[row] ?? -Infinity) > midpoint(criterion);

/** The name and the records of what is in focus. Null if this sheet has no such thing. */
function focused({ sheet, rows, columns, marks }, { kind, which, value }) {
  if (kind === "mark") return marks.has(which) ? [MARKS[which], marks.get(which)] : null;
  if (kind === "column") {
    const name = which < sheet.scores.length ? `Score ${sheet.scores[which]}` : "No score";
    return columns[which] ? [name, columns[which]] : null;
  }
  if (kind === "rule") {
    const index = sheet.rules.findIndex(({ text }) => text === which);
    return index < 0 ? null : [`Rule ${index + 1}`, sheet.rules[index].rows];
  }
  const criterion = sheet.criteria.find(({ name }) => name === which);
  if (!criterion) return null;
  if (value != null) {
    return [`${which} = ${value}`, rows.filter((row) => criterion.values[row] === value)];
  }
  const name = criterion.boolean ? which : `${which} above ${midpoint(criterion)}`;
  return [name, rows.filter((row) => holds(criterion, row))];
}

const searchPatterns = (query) =>
  (query.match(/\S+/g) ?? []).map(
    (word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"),
  );

/** Which records pass the focus and the search. `lit` is null while there is neither. */
function light(records, arranged, focus, query) {
  const [focusName, inFocus] = (focus && focused(arranged, focus)) ?? [];
  const patterns = searchPatterns(query);
  const found = (row) => {
    const { id, text, group = "" } = records[row];
    const has = (pattern) => pattern.test(text) || pattern.test(`#${id}`) || pattern.test(group);
    return patterns.every(has);
  };
  const lit = inFocus || patterns.length ? new Set((inFocus ?? arranged.rows).filter(found)) : null;
  return { focusName, patterns, lit };
}

/** Whether a criterion or a rule has to do with the chosen record, or else with what is in focus. */
function relations(sheet, row, focus) {
  if (row != null) {
    return {
      criterion: (index) => holds(sheet.criteria[index], row),
      rule: (index) => sheet.rule_of[row] === index,
    };
  }
  const { kind, which } = focus ?? {};
  const related = (rule) =>
    (kind === "rule" && rule.text === which) ||
    (kind === "column" && rule.level === which) ||
    (kind === "criterion" && rule.criteria.some((index) => sheet.criteria[index].name === which));
  return {
    criterion: (index) =>
      kind !== "criterion" &&
      sheet.rules.some((rule) => related(rule) && rule.criteria.includes(index)),
    rule: (index) => related(sheet.rules[index]),
  };
}
