// What the judges said about one record.

const STANDINGS = { won: "Above", lost: "Below", tied: "Level with" };

const DECISIONS = [
  ["Absent", ""],
  ["Partly", "caution"],
  ["Clear", "good"],
];
const CLAIMS = {
  supported: ["Supported", "good"],
  unsupported: ["Unsupported", "bad"],
  split: ["Split", "caution"],
  unchecked: ["Unchecked", ""],
};

const levelOf = (score) => scene.sheet.scores.indexOf(score);

const entry = (head, words) =>
  el("li", el(".entry", head), words && el("p", { dir: "auto" }, words));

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

const badge = ([words, tone]) => el(`span.badge.${tone}`, words);

const items = (assessment) => assessment?.traits.flatMap((trait) => trait.items) ?? [];

/** With a trait or an item in focus, only its own quotes. */
function quoteSpans(text, assessment) {
  const chosen = ({ name }) => inFocus("criterion", name);
  const focused = assessment?.traits.find(chosen)?.items ?? items(assessment).filter(chosen);
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const place = (byte) => decoder.decode(bytes.subarray(0, byte)).length;
  return (focused.length ? focused : items(assessment)).flatMap(({ name, quotes }) =>
    quotes.map(({ bytes: { start, end } }) => ({
      start: place(start),
      end: place(end),
      className: "quote",
      title: name,
    })),
  );
}

/** Claims come in the order of the text, so a repeated sentence finds its own place. */
function claimSpans(text, jury) {
  let from = 0;
  return (jury?.claims ?? []).flatMap((claim) => {
    const start = text.indexOf(claim.text, from);
    if (start < 0) return [];
    from = start + claim.text.length;
    const [title, tone] = CLAIMS[claim.status] ?? [];
    return tone ? [{ start, end: from, className: tone, title }] : [];
  });
}

/** The parts of the text that the evidence points at. */
const evidenceSpans = (text, { assessment, jury }) => [
  ...quoteSpans(text, assessment),
  ...claimSpans(text, jury),
];

function checklistItem({ name, decision, claimed, corrected, note, review, quotes }) {
  const remarks = [
    corrected != null && "Corrected by a person.",
    claimed > decision &&
      `The judge said “${DECISIONS[claimed][0].toLowerCase()}”, which its quotes do not bear out.`,
    review && "Waits for review.",
  ];
  return el(
    "li",
    el(".entry", el("span", name), badge(DECISIONS[corrected ?? decision])),
    quotes.map(({ text }) => el("p.quoted", { dir: "auto" }, text)),
    [note, ...remarks].filter(Boolean).map((words) => el("p", words)),
  );
}

function traitSection({ name, score, anchor, items }) {
  const title = el("span.entry", name, el("span", score ?? "–"));
  return section(
    title,
    anchor && el("p.anchor", anchor),
    el("ul.entries", items.map(checklistItem)),
  );
}

function claimItem({ text, status, findings }) {
  const finding = ({ judge, supported, reason, source }) =>
    el(
      "p",
      el("b", judge),
      supported ? " finds support. " : " finds none. ",
      reason,
      source && ` (${source})`,
    );
  return el(
    "li",
    el(".entry", el("span", { dir: "auto" }, text), badge(CLAIMS[status])),
    findings.map(finding),
  );
}

function evidence({ actions, ratings, comparisons, assessment, jury }) {
  const rating = ({ judge, score, reason }) =>
    opinion(
      [judge, jury && !jury.voters.includes(judge) && el("small", " no vote")],
      score,
      reason,
    );
  const claims = jury?.claims.filter(({ status }) => status in CLAIMS) ?? [];
  return [
    !state.plan &&
      entries(
        "Bound by",
        actions.map((text) => entry(text)),
      ),
    jury?.hidden &&
      el(
        "p.hint",
        "What the judges said is hidden until this record has a label, or a judge has earned a vote.",
      ),
    assessment?.traits.map(traitSection),
    entries(jury ? ["Votes ", jury.split && badge(CLAIMS.split)] : "Ratings", ratings.map(rating)),
    entries("Claims", claims.map(claimItem)),
    entries("Comparisons", comparisons.map(bout)),
  ];
}
