// Keys that work everywhere, and the start.

/** Where Escape takes the keyboard back to, from a record's details. */
let cameFrom = rowsBox;

function stepBack() {
  const menu = document.querySelector("details[open]");
  if (plot.drag) endDrag();
  else if (menu) {
    menu.open = false;
    menu.firstChild.focus();
  } else if (inspector.contains(document.activeElement)) cameFrom.focus();
  else if (state.row != null) update({ row: null });
  else if (state.focus) update({ focus: null });
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!state.front || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape") stepBack();
  else if (key === "/" && !target.matches("input")) {
    event.preventDefault();
    byId("search").select();
  } else if (key === "Enter" && !event.defaultPrevented && [canvas, rowsBox].includes(target)) {
    cameFrom = target;
    inspector.focus();
  }
});

document.addEventListener("pointerdown", ({ target }) => {
  const menu = document.querySelector("details[open]");
  if (menu && !menu.contains(target)) menu.open = false;
});

// A fresh link pasted into this tab differs only after the `#`, which loads nothing by itself.
addEventListener("hashchange", () => location.reload());

await inTurn(async () => {
  const front = await source.front();
  await load({ veiled: front.method === "jury" }, front);
});
follow();
