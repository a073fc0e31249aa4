// The table. Only the rows in sight are in the document.

const ROW_HEIGHT = matchMedia("(pointer: coarse)").matches ? 50 : 38;
const EXCERPT_CHARS = 240;
const rowsBox = byId("rows");
let listed = [];

function listRows() {
  const { by, reversed } = state.order;
  const ordered = by === "score" && !state.veiled ? scene.ranked.toReversed() : scene.rows;
  const rows = ordered.filter((row) => scene.lit?.has(row) ?? true);
  return reversed ? rows.reverse() : rows;
}

/** Where the words of the search stand in a text. */
const searchSpans = (text) =>
  scene.patterns.flatMap((pattern) =>
    [...text.matchAll(new RegExp(pattern, "gi"))].slice(0, 200).map(({ index, 0: hit }) => ({
      start: index,
      end: index + hit.length,
      className: "hit",
    })),
  );

/** The start of a text or, if the search finds something further in, that part. */
function excerpt(text) {
  const hit = scene.patterns.length ? text.search(scene.patterns[0]) : 0;
  const start = hit > 24 ? text.lastIndexOf(" ", hit - 10) + 1 || hit : 0;
  const shown = (start ? "…" : "") + text.slice(start, start + EXCERPT_CHARS);
  return marked(shown, searchSpans(shown));
}

function markCell(row) {
  const { sheet, base, markOf, labels } = scene;
  const mark = markOf.get(row);
  if (!mark) return null;
  const label = labels.get(row);
  const was = base && `was ${base.scores[base.levels[row]] ?? "none"}`;
  const words = was || (label && sheet.scores[label.level]);
  return [glyph(mark), el("span.unseen", MARKS[mark]), el("span", words)];
}

function chooseRow(row) {
  update({ row });
  keepInSight(byId(`row-${row}`));
}

function tableRow(row, position) {
  const { id, text } = state.records[row];
  const attributes = {
    id: `row-${row}`,
    role: "option",
    "aria-selected": row === state.row,
    "aria-posinset": position + 1,
    "aria-setsize": listed.length,
    "--position": position,
    onclick: () => chooseRow(row),
  };
  return el(
    ".row",
    attributes,
    el("span.id", { title: id }, id),
    scoreTag(scene.sheet, scene.sheet.levels[row]),
    el("span.text", { dir: "auto" }, text ? excerpt(text) : el("i.muted", "No text")),
    el("span.mark", markCell(row)),
  );
}

function paintRows() {
  const first = Math.max(0, Math.floor(rowsBox.scrollTop / ROW_HEIGHT) - 10);
  const inSight = listed.slice(first, first + Math.ceil(rowsBox.clientHeight / ROW_HEIGHT) + 20);
  fill(
    byId("rows-height"),
    inSight.map((row, index) => tableRow(row, first + index)),
    !listed.length && el("p.empty", "No record matches."),
  );
  if (inSight.includes(state.row))
    rowsBox.setAttribute("aria-activedescendant", `row-${state.row}`);
  else rowsBox.removeAttribute("aria-activedescendant");
}

function sortButton(by, name) {
  const { order } = state;
  const onclick = () => update({ order: { by, reversed: order.by === by && !order.reversed } });
  const arrow = order.by === by && (order.reversed === (by === "score") ? " ↑" : " ↓");
  return el("button", { key: `order:${by}`, onclick, title: `Sort by ${by} order` }, name, arrow);
}

function scrollToChosen() {
  const top = listed.indexOf(state.row) * ROW_HEIGHT;
  if (top < 0) return;
  rowsBox.scrollTop = clamp(rowsBox.scrollTop, top + ROW_HEIGHT - rowsBox.clientHeight, top);
}

painters.push(({ changed }) => {
  listed = listRows();
  rowsBox.style.setProperty("--rows", Math.max(listed.length, 2));
  rowsBox.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
  if (changed("focus", "query", "order")) rowsBox.scrollTop = 0;
  if (changed("row", "ownPlan")) scrollToChosen();
  if (changed("records")) {
    const longest = scene.rows.reduce(
      (most, row) => Math.max(most, state.records[row].id.length),
      3,
    );
    const widestScore = Math.max(...scene.sheet.scores.map((score) => String(score).length), 4);
    byId("table").style.setProperty("--id-chars", Math.min(longest, 16));
    byId("table").style.setProperty("--score-chars", Math.min(widestScore, 12));
  }
  const clear = { key: "clear", onclick: () => update({ focus: null }), title: "Show all records" };
  fill(
    byId("found"),
    scene.focusName && el("button.chip.on", clear, el("span", scene.focusName), "×"),
    el("span", scene.lit && `${number(listed.length)} of `, count(scene.rows.length, "record")),
  );
  const lastColumn = scene.base ? "Change" : scene.labels.size ? "Label" : "";
  const headings = [el("span", "Text"), el("span.mark", lastColumn)];
  fill(byId("columns"), sortButton("file", "Id"), sortButton("score", "Score"), headings);
  paintRows();
});

rowsBox.addEventListener("scroll", paintRows, { passive: true });
new ResizeObserver(() => scene.sheet && paintRows()).observe(rowsBox);

rowsBox.addEventListener("keydown", (event) => {
  const page = Math.floor(rowsBox.clientHeight / ROW_HEIGHT);
  const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
  const step = { ...steps, End: Infinity, Home: -Infinity }[event.key];
  if (!step || !listed.length) return;
  event.preventDefault();
  chooseRow(listed[clamp(listed.indexOf(state.row) + step, 0, listed.length - 1)]);
});

byId("search").addEventListener("input", ({ target }) => update({ query: target.value }));
byId("search").addEventListener("keydown", (event) => {
  if (!["Enter", "ArrowDown"].includes(event.key) || !listed.length) return;
  event.preventDefault();
  rowsBox.focus();
  chooseRow(listed[0]);
});
