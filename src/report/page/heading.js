// The heading, and the controls around the plot.

const CAUTIONS = {
  unconfirmed: [
    "Unconfirmed",
    "There are too few comparisons to show that the judge is consistent.",
  ],
  one_sided: [
    "Judge is one-sided",
    "It nearly always picked the same side, so scores are withheld.",
  ],
  chance: [
    "Judge is no better than chance",
    "Its verdicts are inconsistent, so scores are withheld.",
  ],
  relative: ["Relative scores", "With no ratings or labels, the scores only rank the records."],
};

const DISTRIBUTIONS = [
  ["uniform", "Even", [3, 3, 3, 3, 3]],
  ["gaussian", "Bell curve", [1, 3, 5, 3, 1]],
  ["left_skew", "Mostly high", [1, 2, 3, 5, 4]],
  ["right_skew", "Mostly low", [4, 5, 3, 2, 1]],
];

function picker(name, options, chosen, choose) {
  const onchange = ({ target }) => choose(options[target.selectedIndex][0]);
  const option = ([value, words]) =>
    el("option", { selected: value === chosen ? "" : null }, words);
  return el("label", el("span", name), el("select", { key: name, onchange }, options.map(option)));
}

function versionPickers() {
  const numbers = state.front.versions.map(({ number }) => number).reverse();
  if (numbers.length < 2 || state.veiled) return null;
  const named = (number) => [number, `v${number}`];
  const versions = [[null, `v${latest()} (latest)`], ...numbers.slice(1).map(named)];
  const others = [[null, "nothing"], ...numbers.map(named)];
  return el(
    ".pickers",
    picker("Show", versions, state.version, (version) => show({ version, plan: null })),
    picker("Compare with", others, state.against, (against) => show({ against, plan: null })),
  );
}

function heading() {
  const { name, models, link, versions } = state.front;
  const { task, agreement, trust, relative } = scene.sheet;
  const facts = [
    name,
    models.length > 0 && `Judged by ${models.join(", ")}`,
    agreement &&
      `${percent(agreement.exact)} agreement with ${count(agreement.count, "random label")}`,
  ];
  const cautions = [CAUTIONS[trust], relative && CAUTIONS.relative].filter(Boolean);
  const status = link
    ? el(
        "span.status",
        { title: `This link ends ${moment(link.expires)}` },
        el("b", "Live"),
        el("i", "Reconnecting"),
      )
    : el("span", `Read-only copy of v${versions.length}`);
  return [
    el(
      ".title",
      el("h1", { dir: "auto", title: task }, task),
      el(
        ".facts",
        status,
        facts.filter(Boolean).map((fact) => el("span", fact)),
        cautions.map(([words, title]) => el("span.badge.caution", { title }, words)),
      ),
    ),
    versionPickers(),
  ];
}

function legend() {
  const present = [...scene.marks].filter(([, rows]) => rows.length);
  const chip = ([mark, rows]) =>
    el(
      "button.chip.plain",
      focusing("mark", mark),
      glyph(mark),
      MARKS[mark],
      el("b", number(rows.length)),
    );
  return el(
    ".chips",
    present.map(chip),
    scene.base && !present.length && el("span.muted", "No score differs"),
  );
}

function distributionMenu() {
  const choice = ([shape, name, heights]) => {
    const bars = heights.map((height, at) => el("i", { "--share": height / 5, "--level": at / 4 }));
    const onclick = () => propose({ shape });
    return el("button.item", { key: "distribution", onclick }, el("span.spread", bars), name);
  };
  const summary = el("summary.chip", { key: "distribution" }, "Propose a distribution");
  return el("details.menu", summary, el(".card", DISTRIBUTIONS.map(choice)));
}

function planBanner({ number, base, by, steps, notes }) {
  const previewed = state.plan === number;
  const onclick = () => show({ plan: previewed ? null : number, version: null });
  const whose = number === state.ownPlan ? "Your plan" : "Plan";
  const stale = base < latest() ? `, made on v${base}` : "";
  return el(
    `.plan.${previewed ? "previewed" : ""}`,
    el(
      "p",
      el("b", { title: `Proposed by ${by}` }, `${whose} ${number} awaits approval${stale}. `),
      steps.map(sentence).join(" "),
      previewed && notes.map((note) => el("small", sentence(note))),
    ),
    el("button.chip", { key: `plan:${number}`, onclick }, previewed ? "Leave preview" : "Preview"),
  );
}

function veil() {
  const reveal = { key: "reveal", onclick: () => update({ veiled: false }) };
  return [
    el("h2", "Labelling these? Do that first."),
    el(
      "p",
      "Your labels decide which judges may vote, so they should be given blind. Say “review” in the conversation to label.",
    ),
    el("button.chip.on", reveal, "Show the judges’ answers"),
  ];
}

painters.push(() => {
  const { front, veiled, plan, against, version } = state;
  document.title = `${front.name} · weighin`;
  fill(byId("heading"), heading());
  const shown = plan
    ? `Preview of plan ${plan}`
    : `${against ? `v${against} → ` : "Scores at "}v${version ?? latest()}`;
  fill(
    byId("plot-bar"),
    !veiled && [el("h2", shown), legend(), mayPropose() && distributionMenu()],
  );
  fill(byId("plans"), !veiled && front.plans.map(planBanner));
  fill(byId("veil"), veiled && veil()).hidden = !veiled;
});
