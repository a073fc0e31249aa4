// What the judges said about one record.

const STANDINGS = { won: "Above", lost: "Below", tied: "Level with" };

const levelOf = (score) => scene.sheet.scores.indexOf(score);

const entry = (head, words) => el("li", el(".entry", head), words && el("p", { dir: "auto" }, words));

const entries = (title, items) => items.length > 0 && section(title, el("ul.entries", items));

function recordLink(id) {
  const onclick = () => update({ row: state.records.findIndex((record) => record?.id === id) });
  return el("button.link", { onclick }, `#${id}`);
}

function bout({ result, against, its_score, factors, reason }) {
  const head = el("span", `${STANDINGS[result]} `, recordLink(against));
  return entry([head, scoreTag(scene.sheet, levelOf(its_score))], reason ?? factors.join(", "));
}

const opinion = (who, score, words) =>
  entry([el("span", who), scoreTag(scene.sheet, levelOf(score))], words);

/** The parts of the text that the evidence points at. */
function evidenceSpans() {
  return [];
}

function evidence({ actions, ratings, comparisons }) {
  return [
    !state.plan && entries("Bound by", actions.map(({ text }) => entry(text))),
    entries("Ratings", ratings.map(({ judge, score, reason }) => opinion(judge, score, reason))),
    entries("Comparisons", comparisons.map(bout)),
  ];
}
