// The page's state, and every way in which it changes.

const state = {
  front: null,
  records: [],
  /** The sheet on show, and the one that it is compared with. */
  sheet: null,
  base: null,
  /** A version or a plan. With neither, the page follows the latest version. */
  version: null,
  plan: null,
  against: null,
  /** The waiting plan that this page made, which its next proposal joins. */
  ownPlan: null,
  /** On a jury board, until the reader asks to see the judges' answers. */
  veiled: false,
  row: null,
  /** `{ kind, which, value }`: a criterion, a rule, a column or a mark. */
  focus: null,
  query: "",
  order: { by: "score", reversed: false },
};

/** What `arrange`, `light` and `relations` make of the state. */
const scene = {};
const painters = [];

function update(changes) {
  const changed = (...names) => names.some((name) => name in changes);
  Object.assign(state, changes);
  if (!state.records[state.row]) state.row = null;
  const rearranged = changed("records", "sheet", "base", "veiled");
  if (rearranged) {
    const [sheet, base] = state.veiled ? [veiledSheet(state.sheet)] : [state.sheet, state.base];
    Object.assign(scene, arrange(state.records, sheet, base));
  }
  if (rearranged || changed("focus", "query")) {
    Object.assign(scene, light(state.records, scene, state.focus, state.query));
    if (!scene.focusName) state.focus = null;
  }
  scene.related = relations(scene.sheet, state.row, state.focus);

  const key = document.activeElement?.dataset.key;
  for (const paint of painters) paint({ changed, rearranged });
  if (key)
    document.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

const inFocus = (kind, which) => state.focus?.kind === kind && state.focus.which === which;

/** Choosing what is already in focus lets go of it. */
function toggleFocus(kind, which, value) {
  const same = inFocus(kind, which) && state.focus.value === value;
  update({ focus: same ? null : { kind, which, value }, row: null });
}

/** The attributes of a button that does so. */
const focusing = (kind, which) => ({
  key: `${kind}:${which}`,
  "aria-pressed": inFocus(kind, which),
  onclick: () => toggleFocus(kind, which),
});

const latest = (front = state.front) => front.versions.length;

const mayPropose = () =>
  Boolean(state.front.link?.proposes) && state.version == null && !state.veiled;

let queue = Promise.resolve();

/** Runs one exchange with the server at a time, so that replies cannot overtake each other. */
const inTurn = (task) => (queue = queue.then(task).catch(fail));

function fail(error) {
  const message = error instanceof Refusal ? error.message : "weighin cannot be reached.";
  if (!(error instanceof Refusal)) console.error(error);
  if (state.sheet && !error.final) return toast(message);
  state.front = null;
  byId("app").hidden = true;
  fill(byId("notice"), el("h1", "This page cannot be shown"), el("p", message));
}

let fetched = new Map();

/** Fetches a thing once for each state of the board. */
async function once(key, fetch) {
  const cache = fetched;
  if (!cache.has(key)) cache.set(key, await fetch());
  return cache.get(key);
}

/** Fetches what `choices` call for, on the board as `front` describes it, and shows it. */
async function load(choices, front = state.front) {
  if (front.stamp !== state.front?.stamp) fetched = new Map();
  const next = { ...state, ...choices };
  const plan = front.plans.find(({ number }) => number === next.plan);
  const version = (number) => once(`version ${number}`, () => source.version(number));
  const against = plan?.base ?? next.against;
  const sameRecords = String(front.records_stamp) === String(state.front?.records_stamp);
  const [records, sheet, base] = await Promise.all([
    sameRecords ? state.records : source.records(),
    plan
      ? once(`plan ${plan.number}`, () => source.plan(plan.number))
      : version(next.version ?? latest(front)),
    against && version(against),
  ]);
  byId("app").hidden = false;
  fill(byId("notice"));
  update({ ...choices, plan: plan?.number ?? null, front, records, sheet, base });
}

const show = (choices) => inTurn(() => load(choices));

function propose(change) {
  return inTurn(async () => {
    const { plan } = await source.propose(change, state.ownPlan);
    await load({ plan, ownPlan: plan }, await source.front());
    toast(`Plan ${plan} is proposed. Nothing changes until it is approved.`);
  });
}

const proposeScore = (row, level) =>
  propose({ move: { record: state.records[row].id, score: scene.sheet.scores[level] } });

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Keeps a live page up to date. The server holds each call until something changes. */
async function follow() {
  while (state.front?.link) {
    try {
      const { stamp } = await source.front(state.front.stamp);
      document.body.classList.remove("offline");
      await inTurn(() => stamp !== state.front?.stamp && catchUp());
      await pause(0.5);
    } catch (error) {
      if (error.final) return fail(error);
      document.body.classList.add("offline");
      await pause(5);
    }
  }
}

async function catchUp() {
  const [before, previewed] = [latest(), state.plan];
  await load({}, await source.front());
  if (latest() > before) toast(`The board is now at v${latest()}.`);
  else if (previewed && !state.plan) toast(`Plan ${previewed} is no longer waiting.`);
}
