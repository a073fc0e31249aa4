// The dot plot: hovering, choosing, dragging and the keyboard.

const canvas = byId("dots");
const stillness = matchMedia("(prefers-reduced-motion: reduce)");
const GLIDE_MILLIS = 420;
const MOST_AXIS_LABELS = 12;

/** `drawn` is where the dots are now, on their way from `from` to `layout`. */
const plot = { layout: null, drawn: null, from: null, since: 0, frame: 0, hover: null, drag: null };

function placeDots(glide) {
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!width || !scene.sheet) return;
  plot.palette = readPalette(scene.sheet.scores.length);
  plot.layout = layOut(scene.columns, state.records.length, width, height);
  plot.from = glide && !stillness.matches ? plot.drawn : null;
  plot.since = performance.now();
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  drawPlot();
}

function requestDraw() {
  plot.frame ||= requestAnimationFrame(() => {
    plot.frame = 0;
    drawPlot();
  });
}

function drawPlot() {
  const { layout, from, palette, drag } = plot;
  if (!layout) return;
  const left = from ? Math.max(0, 1 - (performance.now() - plot.since) / GLIDE_MILLIS) ** 3 : 0;
  const between = (axis) =>
    layout[axis].map((to, row) => to + ((from[axis][row] ?? to) - to) * left);
  const drawn = (plot.drawn = left ? { ...layout, x: between("x"), y: between("y") } : layout);
  if (left) requestDraw();

  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, layout.width, layout.height);
  if (state.veiled) return;
  if (drag?.column != null) {
    context.fillStyle = palette.wash;
    context.fillRect(drag.column * layout.columnWidth, 0, layout.columnWidth, layout.height);
  }
  drawDots(context, drawn, palette);
  for (const row of [state.row, plot.hover]) {
    if (row != null) drawRing(context, drawn.x[row], drawn.y[row], layout.pitch, palette);
  }
  if (drag?.moved) {
    context.fillStyle = palette.levels[drag.column] ?? palette.quiet;
    context.beginPath();
    circle(context, drag.x, drag.y, Math.max(layout.pitch * 0.39, 7));
    context.fill();
    drawRing(context, drag.x, drag.y, Math.max(layout.pitch, 18), palette);
  }
}

/** The chosen dot comes first, so that one found in the table can be picked out of thousands. */
function dotAt({ offsetX, offsetY, pointerType }) {
  const { x, y, pitch } = plot.layout;
  const distance = (row) => Math.hypot(x[row] - offsetX, y[row] - offsetY);
  let [nearest, reach] = [null, Math.max(pitch * 0.75, pointerType === "touch" ? 18 : 6)];
  if (state.row != null && distance(state.row) < Math.max(pitch / 2, 9)) return state.row;
  for (const row of pitch < 6 && scene.lit ? scene.lit : scene.rows) {
    if (distance(row) < reach) [nearest, reach] = [row, distance(row)];
  }
  return nearest;
}

function showTip(x, y, ...children) {
  const tip = fill(byId("tip"), children);
  tip.hidden = false;
  const left = clamp(x - tip.offsetWidth / 2, 0, plot.layout.width - tip.offsetWidth);
  const above = y - tip.offsetHeight - 18;
  tip.style.translate = `${left}px ${above < -40 ? y + 22 : above}px`;
}

function hoverOver(row) {
  if (row === plot.hover) return;
  plot.hover = row;
  canvas.style.cursor = row == null ? "" : mayPropose() ? "grab" : "pointer";
  byId("tip").hidden = true;
  if (row != null) {
    const { id, text } = state.records[row];
    showTip(plot.layout.x[row], plot.layout.y[row], el("b", `#${id} `), text.slice(0, 200));
  }
  requestDraw();
}

function dragTo({ offsetX: x, offsetY: y }) {
  const { drag, layout } = plot;
  if (!mayPropose() || (!drag.moved && Math.hypot(x - drag.x, y - drag.y) < 6)) return;
  const column = Math.floor(x / layout.columnWidth);
  const score = y > -20 && y < layout.height + 70 ? scene.sheet.scores[column] : null;
  const allowed = score != null && column !== scene.columnOf(drag.row);
  Object.assign(drag, { x, y, moved: true, column: allowed ? column : null });
  canvas.style.cursor = "grabbing";
  const name = el("b", `#${state.records[drag.row].id}`);
  showTip(x, y, allowed ? [`Propose ${score} for `, name] : ["Drop ", name, " on another score"]);
  requestDraw();
}

function endDrag() {
  const { drag } = plot;
  Object.assign(plot, { drag: null, hover: null });
  canvas.style.cursor = "";
  byId("tip").hidden = true;
  requestDraw();
  return drag;
}

canvas.addEventListener("pointerdown", (event) => {
  const row = event.button === 0 ? dotAt(event) : null;
  if (row == null) return;
  plot.drag = { row, x: event.offsetX, y: event.offsetY };
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) =>
  plot.drag ? dragTo(event) : hoverOver(dotAt(event)),
);
canvas.addEventListener("pointerup", () => {
  const { row = null, column } = endDrag() ?? {};
  update({ row });
  if (row != null) keepInSight(byId("axis"));
  if (column != null) proposeScore(row, column);
});
// The details may have risen under the finger, where the click that follows a tap would land.
canvas.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
canvas.addEventListener("pointercancel", endDrag);
canvas.addEventListener("pointerleave", () => plot.drag || hoverOver(null));

/** Up and down walk through a column in order, and left and right cross to the next that has dots. */
canvas.addEventListener("keydown", (event) => {
  const step = { ArrowUp: 1, ArrowDown: -1, ArrowRight: 1, ArrowLeft: -1 }[event.key];
  const columns = scene.columns
    .map((column) => column.filter((row) => row === state.row || (scene.lit?.has(row) ?? true)))
    .filter((column) => column.length);
  if (!step || !columns.length) return;
  event.preventDefault();
  let at = columns.findIndex((column) => column.includes(state.row));
  let place = columns[at]?.indexOf(state.row) ?? 0;
  if (at >= 0 && ["ArrowUp", "ArrowDown"].includes(event.key)) place += step;
  else at = clamp(at + step, 0, columns.length - 1);
  const row = columns[at][clamp(place, 0, columns[at].length - 1)];
  update({ row });
  const { id, text } = state.records[row];
  const score = scene.sheet.scores[scene.sheet.levels[row]] ?? "none";
  byId("spoken").textContent = `Record ${id}, score ${score}. ${text.slice(0, 200)}`;
});

function axisLabel(column, level) {
  const { sheet, base, sameScale, lit, columns, rows } = scene;
  const name = sheet.scores[level] ?? "None";
  const every = columns.length > MOST_AXIS_LABELS ? (columns.length > 42 ? 10 : 4) : 1;
  if (level % every) return el("span");
  const scored = sameScale && level < sheet.scores.length;
  const gain = scored && column.length - rows.filter((row) => base.levels[row] === level).length;
  const litHere = lit && `${number(column.filter((row) => lit.has(row)).length)} of `;
  return el(
    "button",
    { ...focusing("column", level), "aria-label": `${name}: ${count(column.length, "record")}` },
    el("b", name),
    every === 1 &&
      el("small", litHere, number(column.length), gain ? el("em", ` ${signed(gain)}`) : null),
  );
}

painters.push(({ rearranged }) => {
  canvas.inert = state.veiled;
  byId("axis").classList.toggle("dense", scene.columns.length > MOST_AXIS_LABELS);
  fill(byId("axis"), !state.veiled && scene.columns.map(axisLabel));
  if (rearranged) placeDots(true);
  else requestDraw();
});

new ResizeObserver(() => placeDots(false)).observe(canvas);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => placeDots(false));
