import { pick } from './agent.js';
import { ledgerMachine, treeMachine } from './tree-machines.js';

const TREE_KINDS = ['tree', 'tree/branch'];
const ACTIVITY = 'handraise-activity';
const PAGE = 1000;

/** A process gets a machine only when it needs one, so many lack it. Now and then its copy has a step that throws. */
function actorsOf(agent, roll, id, mayStumble = true) {
  if (!agent.machines.has(id)) {
    const isFaulty = mayStumble && roll(4) === 0;
    const stumbles = () => isFaulty && roll(3) === 0;
    const machine = id === 'tree' ? treeMachine(agent, roll, stumbles) : ledgerMachine(stumbles);
    agent.machines.set(id, agent.hr.actors(machine));
  }
  return agent.machines.get(id);
}

function planOf(roll, depth = 0) {
  const verbs = ['draft', 'draft', 'listen', 'ask', 'pay', 'pay', ...(depth < 2 ? ['delegate', 'fork'] : [])];
  return Array.from({ length: 1 + roll(3 - depth) }, () => {
    const verb = pick(roll, verbs);
    const patience = pick(roll, [0, 0, 1, 3]);
    if (verb === 'delegate' || verb === 'fork') return { verb, patience, plan: planOf(roll, depth + 1) };
    if (verb !== 'draft') return { verb, patience, tool: pick(roll, ['pay', 'pay', 'allow']) };
    // With no length, only an abort ends it.
    const beats = pick(roll, [0, 1, 2, 6, patience ? undefined : 0]);
    return { verb, patience, beats, fails: roll(5) === 0, heedsSignal: roll(2) === 0 };
  });
}

/** An unknown call waits for a human, however long that takes. */
const mayNeedHuman = (plan = []) =>
  plan.some((step) => !step.patience && (step.verb === 'pay' || mayNeedHuman(step.plan)));

async function ledgerOf(agent, roll) {
  const id = `ledger-${agent.era()}`;
  if (roll(4) === 0 || !(await agent.hr.snapshots.get('ledger', id)))
    await actorsOf(agent, roll, 'ledger').get(id);
  return id;
}

/** Makes a tree, or finds the one that another process has made under that name, and may wait for its end. */
export async function plant(agent, roll) {
  const ledger = agent.hr.actors('ledger').ref(await ledgerOf(agent, roll));
  const name = `tree-${agent.era()}-${roll(agent.terms.treesPerEra)}`;
  const tree = await actorsOf(agent, roll, 'tree').get(name, { input: { name, ledger, plan: planOf(roll) } });
  const { status, context } = tree.getSnapshot();
  if (status !== 'active' || mayNeedHuman(context.plan) || roll(2) === 0) return;
  await new Promise((complete, error) => tree.subscribe({ complete, error }));
}

/** Has a root or a child enter its state again, or give up. */
export async function meddleWithTree(agent, roll) {
  const { hr } = agent;
  const latest = await hr.snapshots.list({ kind: pick(roll, TREE_KINDS), newestFirst: true, limit: 3 });
  const actor = pick(roll, latest.filter(isActive));
  if (!actor) return;
  if (roll(3) === 0) actorsOf(agent, roll, 'tree');
  await hr.actors(actor.kind).send(actor.id, { type: pick(roll, ['again', 'again', 'abandon']) });
}

/** A webhook, which numbers its messages, and repeats some under the same key. */
export async function post(agent, roll) {
  const id = await ledgerOf(agent, roll);
  await agent.do('stream', id, {}, async (from) => {
    for (let number = 1, last = 1 + roll(3); number <= last; number += roll(4) === 0 ? 0 : 1) {
      const note = { type: 'note', from, number, isFromOutside: true };
      const send = () => agent.hr.actors('ledger').send(id, note, { key: `${from} ${number}` });
      await agent.do('send', from, { number }, () => agent.insist(send));
      await agent.pause(roll(2));
    }
  });
}

const isActive = ({ snapshot }) => snapshot.status === 'active';

/** Without one there is no tree either. */
const hasLedger = async ({ hr }) => (await hr.snapshots.list({ kind: 'ledger', limit: 1 })).length > 0;

/** Oldest first, so no parent is seen later than its children. */
async function allOf({ hr }, kinds) {
  const actors = [];
  for (const kind of kinds) {
    for (let page; !page || page.length === PAGE; actors.push(...page))
      page = await hr.snapshots.list({ kind, after: page?.at(-1).createdSeq, limit: PAGE });
  }
  return actors;
}

/** What the witness needs to know of every actor of a machine, every activity, and their prompts. */
export async function survey(agent) {
  if (!(await hasLedger(agent))) return { actors: [], activities: [], requests: [] };
  const actors = await allOf(agent, ['ledger', ...TREE_KINDS]);
  const activities = await allOf(agent, [ACTIVITY]);
  return {
    actors: actors.map(({ id, parent, timers, snapshot: { status, context } }) => {
      const { name = id, entries, heard, results } = context;
      return { id, parent: parent?.id, status, waiting: timers.length, name, entries, heard, results };
    }),
    activities: activities.map(({ id, parent, state, snapshot }) => ({
      id,
      parent: parent.id,
      state,
      follows: snapshot.context.follows?.id,
    })),
    requests: (await agent.hr.prompts.list())
      .filter(({ session }) => session.startsWith('actor:'))
      .map(({ id, title, state }) => ({ id, title, state })),
  };
}

/** Gives this process sound machines, if the store has their actors. Returns what it found unfinished. */
export async function attendToTrees(agent, roll) {
  if (!(await hasLedger(agent))) return [];
  const trees = await allOf(agent, TREE_KINDS);
  actorsOf(agent, roll, 'ledger', false);
  if (trees.some(isActive)) actorsOf(agent, roll, 'tree', false);
  return [
    ...trees.filter(isActive).map(({ snapshot, state }) => `${snapshot.context.name} is ${state}`),
    // After the trees, whose last messages may be waiting here.
    ...(await allOf(agent, ['ledger'])).flatMap(({ id, timers }) => timers.map(() => `${id} has mail`)),
  ];
}
