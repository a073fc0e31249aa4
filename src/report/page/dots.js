// Where each dot goes, and how it is drawn.

const WIDEST_PITCH = 26;
const PLOT_MARGIN = 10;

/** Stacks each column's dots from the bottom up, as large as the tallest column allows. */
function layOut(columns, rowCount, width, height) {
  const columnWidth = width / columns.length;
  const tallest = Math.max(1, ...columns.map((column) => column.length));
  const abreastAt = (pitch) => Math.ceil(tallest / Math.floor((height - 2 * PLOT_MARGIN) / pitch));
  let pitch = WIDEST_PITCH;
  while (pitch > 0.1 && abreastAt(pitch) * pitch > columnWidth * 0.88) pitch *= 0.98;
  const abreast = abreastAt(pitch);
  const [x, y] = [new Float32Array(rowCount), new Float32Array(rowCount)];
  columns.forEach((column, index) => {
    const left = (index + 0.5) * columnWidth - (Math.min(abreast, column.length) * pitch) / 2;
    column.forEach((row, place) => {
      x[row] = left + ((place % abreast) + 0.5) * pitch;
      y[row] = height - PLOT_MARGIN - (Math.floor(place / abreast) + 0.5) * pitch;
    });
  });
  return { x, y, pitch, abreast, columnWidth, width, height };
}

/** The style sheet's colours, in a form that a canvas takes. */
function readPalette(levels) {
  const resolved = (colour, level) => {
    const probe = document.body.appendChild(el("i.score", { "--level": level }));
    probe.style.color = `var(--${colour})`;
    const { color } = getComputedStyle(probe);
    probe.remove();
    return color;
  };
  const named = [...Object.keys(MARKS), "ink", "card", "muted", "quiet", "wash"];
  return {
    ...Object.fromEntries(named.map((name) => [name, resolved(name)])),
    levels: Array.from({ length: levels }, (_, level) => resolved("tone", level / (levels - 1))),
  };
}

function circle(path, x, y, radius, backwards) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, backwards ? -2 * Math.PI : 2 * Math.PI, backwards);
}

const polygon =
  (...corners) =>
  (path, x, y, radius) => {
    path.moveTo(x + corners[0][0] * radius, y + corners[0][1] * radius);
    for (const [dx, dy] of corners) path.lineTo(x + dx * radius, y + dy * radius);
  };

const square = polygon([-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]);

/** Each mark has a shape of its own, so that none rests on colour alone. */
const SHAPES = {
  labelled(path, x, y, radius) {
    circle(path, x, y, radius);
    circle(path, x, y, radius * 0.5, true);
  },
  differs: polygon([0, -1.2], [1.2, 0], [0, 1.2], [-1.2, 0]),
  disputed: square,
  split(path, x, y, radius) {
    circle(path, x, y, radius);
    path.rect(x + radius * 0.18, y - radius * 0.98, -radius * 0.36, radius * 1.96);
  },
  up: polygon([0, -1.1], [1.1, 0.9], [-1.1, 0.9]),
  down: polygon([0, 1.1], [-1.1, -0.9], [1.1, -0.9]),
  changed: square,
};

function drawDots(context, { x, y, pitch, abreast }, palette) {
  const { columns, markOf, lit, base } = scene;
  const radius = pitch * (pitch < 3 ? 0.5 : 0.39);
  // Among thousands of specks, a few that matter are drawn large enough to find.
  const noticeable = (howMany) => (howMany < 400 ? Math.max(radius, 2.6) : radius);
  const [markRadius, litRadius] = [noticeable(markOf.size), noticeable(lit?.size ?? Infinity)];
  const draw = (row, colour, faded, least = 0) => {
    const mark = markOf.get(row);
    const size = faded ? radius : Math.max(least, litRadius);
    context.fillStyle = colour;
    if (size < 1.5) return context.fillRect(x[row] - size, y[row] - size, size * 1.8, size * 1.8);
    context.beginPath();
    (SHAPES[mark] ?? circle)(context, x[row], y[row], size);
    context.fill();
  };
  for (const faded of [true, false]) {
    const belongs = (row) => faded === Boolean(lit && !lit.has(row));
    context.globalAlpha = faded ? 0.16 : 1;
    columns.forEach((column, level) => {
      const colour = (!base && palette.levels[level]) || (lit ? palette.muted : palette.quiet);
      const least = column.length < abreast ? noticeable(0) : 0;
      for (const row of column) {
        if (belongs(row) && !markOf.has(row)) draw(row, colour, faded, least);
      }
    });
    for (const [row, mark] of markOf) if (belongs(row)) draw(row, palette[mark], faded, markRadius);
  }
}

function drawRing(context, x, y, pitch, palette) {
  for (const [colour, width] of [
    [palette.card, 4.5],
    [palette.ink, 2],
  ]) {
    Object.assign(context, { strokeStyle: colour, lineWidth: width });
    context.beginPath();
    circle(context, x, y, Math.max(pitch * 0.39 + 3, 6));
    context.stroke();
  }
}
