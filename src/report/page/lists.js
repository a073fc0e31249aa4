// The criteria, the rules and the judges.

const MOST_BARS = 10;
const MOST_VALUES = 12;

/** For each score, or band of scores, how much of a criterion its records have. */
function spread({ min, max, values }) {
  const levels = scene.sheet.scores.length;
  const bands = Math.min(levels, MOST_BARS);
  const bar = (_, band) => {
    const [from, to] = [band, band + 1].map((edge) => Math.floor((edge * levels) / bands));
    const rows = scene.columns.slice(from, to).flat();
    const measured = rows.map((row) => values[row]).filter((value) => value != null);
    const sum = measured.reduce((sum, value) => sum + (value - min) / (max - min), 0);
    return el("i", { "--level": band / (bands - 1), "--share": sum / (measured.length || 1) });
  };
  return el("span.spread", { "aria-hidden": true }, Array.from({ length: bands }, bar));
}

function valueChips({ name, boolean, values }) {
  const taken = [...new Set(values)].filter((value) => value != null).sort((a, b) => a - b);
  if (boolean || taken.length > MOST_VALUES) return null;
  const chip = (value) => {
    const onclick = () => toggleFocus("criterion", name, value);
    const chosen = state.focus.value === value;
    return el("button.chip", { key: `value:${value}`, onclick, "aria-pressed": chosen }, value);
  };
  return el(".chips", taken.map(chip));
}

/** What a criterion comes to, worked out once for each arrangement. */
let criterionFigures = [];

function criterionFigure(criterion) {
  const measured = criterion.values.filter((value) => value != null);
  const sum = measured.reduce((sum, value) => sum + value, 0);
  const total = criterion.boolean ? number(sum) : (sum / measured.length).toFixed(1);
  return { bars: spread(criterion), total: measured.length ? total : "" };
}

function criterionItem(criterion, index) {
  const { name, definition, boolean, values } = criterion;
  const { bars, total } = criterionFigures[index];
  const value = values[state.row];
  const own = value == null ? "–" : boolean ? ["no", "yes"][value] : value;
  const meaning = boolean ? "Records for which it is true" : "The mean value";
  return el(
    "li",
    el(
      `button.item.${scene.related.criterion(index) ? "lit" : ""}`,
      focusing("criterion", name),
      el("span.name", name),
      bars,
      state.row == null ? el("span.figure", { title: meaning }, total) : el("span.figure", own),
    ),
    inFocus("criterion", name) && el(".more", el("p", definition), valueChips(criterion)),
  );
}

function ruleItem({ level, text, matches, agreeing }, index) {
  const score = scene.sheet.scores[level];
  const words = text.slice(`${score} `.length).split(/(^when | and )/);
  const tally = `Rule ${index + 1} matches ${count(matches, "record")}, and ${number(agreeing)} of them score ${score}.`;
  return el(
    "li",
    el(
      `button.item.${scene.related.rule(index) ? "lit" : ""}`,
      focusing("rule", text),
      scoreTag(scene.sheet, level),
      el(
        "span.name",
        words.map((part, at) => (at % 2 ? el("span.muted", part) : part)),
      ),
      el("span.figure", { title: tally }, `${number(agreeing)}/${number(matches)}`),
    ),
    inFocus("rule", text) && el(".more", el("p", tally)),
  );
}

function judgeItem({ name, passed, labels, accuracy }) {
  const record =
    accuracy == null ? "No labels yet" : `${percent(accuracy)} of ${count(labels, "label")}`;
  return el(
    "li.item",
    el("span.name", name, el("small", record)),
    el(`span.badge.${passed ? "good" : ""}`, passed ? "Votes" : "No vote"),
  );
}

painters.push(({ rearranged, changed }) => {
  const { criteria, rules, judges } = scene.sheet;
  if (rearranged) criterionFigures = criteria.map(criterionFigure);
  // Without criteria, every rule would say only that nothing explains its score.
  const parts = [
    ["Criteria", criteria.map(criterionItem)],
    ["Rules", criteria.length ? rules.map(ruleItem) : []],
    ["Judges", judges.map(judgeItem)],
  ].filter(([, items]) => items.length);
  const lists = byId("lists");
  fill(
    lists,
    parts.map(([title, items]) => section(title, el("ul", items))),
  );
  const scrolls = lists.scrollHeight > lists.clientHeight;
  if (scrolls && changed("row") && state.row != null) {
    keepInSight([...lists.querySelectorAll(".lit")].at(-1));
  }
});
