// The side panel: the chosen record or, with none chosen, the board itself.

const inspector = byId("inspector");
const MOST_SCORE_BUTTONS = 11;

function scorePicker(row) {
  const { scores, levels } = scene.sheet;
  const button = (score, level) => {
    const own = level === levels[row];
    const onclick = () => own || proposeScore(row, level);
    return el("button.chip", { key: `propose:${level}`, onclick, "aria-pressed": own }, score);
  };
  if (scores.length <= MOST_SCORE_BUTTONS) return el(".chips.even", scores.map(button));
  const select = el(
    "select",
    { "aria-label": "Score" },
    scores.map((score) => el("option", score)),
  );
  select.selectedIndex = levels[row] ?? 0;
  const onclick = () => proposeScore(row, select.selectedIndex);
  return el(".chips", select, el("button.chip", { key: "propose", onclick }, "Propose"));
}

function standing(row) {
  const { sheet, base, markOf } = scene;
  const withheld = sheet.withheld.find(([, rows]) => rows.includes(row))?.[0];
  const rule = sheet.criteria.length > 0 && sheet.rules[sheet.rule_of[row]];
  const was = base && markOf.has(row) && `It was ${base.scores[base.levels[row]] ?? "unscored"}. `;
  const ruled = rule && `Rule ${sheet.rule_of[row] + 1} gives ${rule.text}.`;
  const words = withheld ? `No score: ${withheld}.` : ruled;
  return (was || words) && el("p.muted", was, words);
}

function recordDetails(row, grounds) {
  const { id, text, group, context } = state.records[row];
  const close = { key: "close", "aria-label": "Close", onclick: () => update({ row: null }) };
  const given = scene.labels.get(row)?.given ?? [];
  const spans = [...(grounds ? evidenceSpans(text, grounds) : []), ...searchSpans(text)];
  return [
    el(
      "header",
      el("h2", `#${id}`),
      !state.veiled && scoreTag(scene.sheet, scene.sheet.levels[row]),
      el("button.close", close, "×"),
    ),
    standing(row),
    (context ?? group) && el("p.context", { dir: "auto" }, context ?? group),
    text && el("blockquote", { dir: "auto" }, marked(text, spans)),
    mayPropose() && section("Propose a score", scorePicker(row)),
    entries(
      "Labels",
      given.map(({ by, score, note }) => opinion(by.name, score, note)),
    ),
    grounds && evidence(grounds),
  ];
}

function description({ lowest, highest, summary }) {
  const { sheet } = scene;
  const tags = [scoreTag(sheet, lowest), highest > lowest && ["to", scoreTag(sheet, highest)]];
  return el("li.meaning", el("span", tags), el("p", summary));
}

function versionItem({ number, by, at, steps }) {
  const onclick = () =>
    show({ version: number < latest() ? number : null, against: number - 1 || null, plan: null });
  const more = steps.length > 3 ? ` and ${steps.length - 3} more` : "";
  return entry(
    [
      el("span", el("button.link", { key: `history:${number}`, onclick }, `v${number}`), ` ${by}`),
      el("small", moment(at)),
    ],
    steps.slice(0, 3).join("; ") + more || "Scored",
  );
}

function boardDetails() {
  const { descriptions, actions, withheld } = scene.sheet;
  const unscored = ([reason, rows]) => entry(`${count(rows.length, "record")}: ${reason}`);
  const hint = mayPropose()
    ? "Choose a record, a criterion or a rule to see how they connect. Drag a dot to another score to propose it."
    : "Choose a record, a criterion or a rule to see how they connect.";
  return [
    entries(
      "What the scores mean",
      descriptions.toSorted((a, b) => b.lowest - a.lowest).map(description),
    ),
    entries("Without a score", withheld.map(unscored)),
    entries(
      "Actions in force",
      actions.map((text) => entry(text)),
    ),
    !state.veiled && entries("History", state.front.versions.toReversed().map(versionItem)),
    el("p.hint", state.veiled ? "Choose a record to read it." : hint),
  ];
}

/** The evidence is the latest version's, so it is not shown beside an earlier one. */
function groundsOf(row) {
  if (state.veiled || state.version != null) return null;
  const key = `record ${row}`;
  if (fetched.has(key)) return fetched.get(key);
  // Records that the arrow keys only pass over are not fetched.
  inTurn(async () => {
    if (state.row !== row) return;
    await once(key, () => source.grounds(row, state.records[row].id));
    if (state.row === row) update({});
  });
  return null;
}

painters.push(({ changed }) => {
  const { row } = state;
  inspector.classList.toggle("open", row != null);
  fill(inspector, row == null ? boardDetails() : recordDetails(row, groundsOf(row)));
  if (changed("row")) inspector.scrollTop = 0;
});
