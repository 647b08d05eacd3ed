import { deferred } from '../support/runtime.js';
import { identityOf } from './process.js';
import { did, move, statusOf } from './world.js';

export const [WAIT, EXPIRY, LAPSE, LEASE] = [80_000, 60_000, 70_000, 30_000];
export const config = {
  prompts: { expiresIn: EXPIRY, lapsesIn: LAPSE, lease: LEASE },
  conch: { wait: WAIT, lease: '9d', remoteLease: '9d', longestTurn: '9d' },
};

export const requestOf = ({ kind, tool, choices, conch, lapsesInMs }) => ({
  title: 'Go on?',
  key: 'it',
  ...(kind === 'question' ? { choices } : { tool }),
  ...(conch && { conch: conch.name }),
  ...(lapsesInMs !== LAPSE && { lapsesIn: lapsesInMs }),
});

const by = 'ada';
const reason = 'Why.';
export const token = 'latest';
export const runner = { token, processes: [identityOf(1)] };
export const claim = { type: 'claim', runner };
const ruling = (effect) => ({ config: { rules: [{ [effect]: 'deploy' }] } });

export function raising({ tool, conch }) {
  const raise = (name, effect, interactive = true) =>
    move(name, { type: 'raise', ruling: { effect, by: 'rule', reason }, interactive }, async (world) => {
      const asker = await world.spawn(ruling(effect));
      // A `guard` that is allowed would take the next step too, in the same commit.
      const verb = world.input.kind === 'guard' && effect === 'allow' ? 'propose' : world.input.kind;
      await asker.runUntil('raise', (hr) =>
        hr.session('agent', { interactive })[verb](requestOf(world.input), () => {}),
      );
    });
  if (conch) return [raise('an agent asks while another has the conch', 'ask')];
  return [
    raise('an agent asks', 'ask'),
    tool && [
      raise('a rule allows it', 'allow'),
      raise('a rule denies it', 'deny'),
      raise('there is nobody to ask', 'ask', false),
    ],
  ];
}

const human = (name, event, act) =>
  move(name, { by, ...event }, ({ hr, id }) => statusOf(act(hr.prompts, id)));

export const settle = (as, verdict) =>
  move(
    `a human settles it as ${as}, with its runner ${verdict}`,
    { type: 'settle', as, by, probe: { owner: runner, verdict } },
    (world) =>
      statusOf(world.probe(verdict, world.runner ?? {}, (hr) => hr.prompts.settle(world.id, { as }))),
  );

export const overruled = move(
  'a human edits it into the reach of a deny rule',
  { type: 'approve', by, editedInputDigest: 'edited', denial: reason },
  (world) => statusOf(world.visit(ruling('deny'), (hr) => hr.prompts.approve(world.id, { input: 'edited' }))),
);

export const fromAnyone = [
  human('a human approves', { type: 'approve' }, (prompts, id) => prompts.approve(id)),
  human('a human approves for always', { type: 'approve', remember: { scope: 'always' } }, (prompts, id) =>
    prompts.approve(id, { remember: 'always' }),
  ),
  human('a human denies', { type: 'deny' }, (prompts, id) => prompts.deny(id)),
  ...['yes', 'maybe'].map((text) =>
    human(`a human replies ${text}`, { type: 'reply', text }, (prompts, id) => prompts.reply(id, text)),
  ),
  human('a malformed answer comes', { type: 'malformedAnswer', reason }, (prompts, id) =>
    prompts.approve(id, { anyInput: true }),
  ),
  human('a human settles another run', { type: 'settle', as: 'done', run: 99 }, (prompts, id) =>
    prompts.settle(id, { as: 'done', run: 99 }),
  ),
];

export const cancel = move('its session is cancelled', { type: 'cancel', reason }, ({ hr }) =>
  hr.session('agent').cancel(),
);

export const prunes = move(
  'a prune keeps its decisions',
  { type: 'prune', lastChangeAt: 0 },
  async ({ hr }) => {
    await hr.prune({ olderThan: 0, keepDecisions: true });
  },
);

export const floorComes = move('the conch comes', { type: 'floorGiven', token: 2 }, async ({ hr }) => {
  await hr.conch().bump();
});

export const INSISTS = 'the same request comes again, with alwaysAsk';
export const EDITS = 'a human approves an edit';

/** The prompt that takes its place has a title of its own, by which the model passes it over. */
export const insists = move(
  INSISTS,
  { type: 'insist', terms: { alwaysAsk: true } },
  async ({ hr, input }) => {
    await hr
      .session('agent')
      [input.kind]({ ...requestOf(input), title: 'Again?', alwaysAsk: true, wait: 0 }, () => {});
  },
);

export const edits = human(EDITS, { type: 'approve', editedInputDigest: 'edited' }, (prompts, id) =>
  prompts.approve(id, { input: 'edited' }),
);

const askAgain = (world, options) => (hr) =>
  hr.session('agent').ask({ ...requestOf(world.input), ...options });

export const forbidsEdit = move(
  'its asker has a rule against the edit',
  { type: 'forbid', reason },
  async (world) => {
    await world.visit(ruling('deny'), askAgain(world));
  },
);

export const declines = move(
  'a human approves, and its asker gives up before it hears',
  [
    { type: 'approve', by },
    { type: 'decline', reason },
  ],
  async (world) => {
    const abort = new AbortController();
    const { id, decision } = await world.hr
      .session('agent')
      .raise({ ...requestOf(world.input), signal: abort.signal });
    await world.hr.prompts.approve(id);
    abort.abort();
    await decision();
  },
);

/** A new process comes back for the call. Its function ends when the path says so. */
export async function comeBack(world, options) {
  const [called, ending, abort] = [deferred(), deferred(), new AbortController()];
  const process = await world.spawn(options);
  const call = (_, context) => (world.calls++, called.resolve(context), ending.promise);
  const guard = (hr) => hr.session('agent').guard({ ...requestOf(world.input), signal: abort.signal }, call);
  return { ...process, called: called.promise, ending, abort: () => abort.abort(), guard };
}

export const CLAIMS = 'a runner claims it';
export const ABORTS = 'its caller aborts';
const SUCCEEDS = 'the function returns';
const THROWS = 'the function throws';
const DIES = 'the runner is found dead';
const RENEWS = 'the runner renews its lease';
const WITHDRAWS = 'its caller aborts as the claim commits';
const UNCLAIMS = 'the runtime closes as the claim commits';
const STOPS_UNHEARD = 'its caller aborts, the disk is full for a moment, and the function throws';
export const RUNNER_ENDINGS = [WITHDRAWS, UNCLAIMS, SUCCEEDS, THROWS, DIES, STOPS_UNHEARD];

export const claiming = [
  move(CLAIMS, claim, async (world) => {
    world.runner = await comeBack(world);
    await world.runner.runUntil('claim', world.runner.guard);
    world.context = await world.runner.called;
  }),
  move('a runner has a rule against it', { type: 'forbid', reason }, async (world) => {
    const late = await comeBack(world, ruling('deny'));
    await late.run(late.guard);
  }),
  move(WITHDRAWS, [claim, { type: 'withdraw', token, reason }], async (world) => {
    const late = (world.runner = await comeBack(world));
    // The abort also withdraws the request, which a running prompt ignores.
    world.onNext('claim', late.abort);
    await late.run(late.guard);
  }),
  move(UNCLAIMS, [claim, { type: 'unclaim', token }], async (world) => {
    const late = (world.runner = await comeBack(world));
    world.onNext('claim', () => void late.hr.close());
    await late.runUntil('unclaim', late.guard);
  }),
];

/** What the process that has called the function can still do. That does not depend on the prompt's state. */
export function fromRunner(snapshot, { past }) {
  const claimedAt = past.findLastIndex(({ type }) => [CLAIMS, WITHDRAWS, UNCLAIMS].includes(type));
  const since = { past: past.slice(claimedAt) };
  const isOver = RUNNER_ENDINGS.some((name) => did(since, name));
  if (claimedAt < 0 || isOver) return [];
  // A renewal that is refused aborts the function too.
  if (snapshot.hasTag('finished') && past.at(-1).type === RENEWS) return [];

  const runs = (name, event, act) =>
    move(name, { token, ...event }, ({ runner }) => runner.runUntil(event.type, () => act(runner)));
  const fail = ({ ending }) => ending.reject(new Error(reason));
  const succeeds = runs(SUCCEEDS, { type: 'succeed' }, ({ ending }) => ending.resolve('Deployed.'));
  const stopped = { type: 'stopped', token, pid: 1, reason };
  if (did(since, ABORTS)) return [succeeds, runs(THROWS, stopped, fail)];

  const interrupt = { type: 'interrupt', token, reason };
  const probed = (name, verdict) =>
    move(name, { type: 'ownerProbed', owner: runner, verdict }, async (world) => {
      await world.probe(verdict, world.runner, (hr) => hr.prompts.get(world.id));
    });
  return [
    succeeds,
    runs(THROWS, { type: 'fail', reason }, fail),
    runs(RENEWS, { type: 'renew' }, ({ wake }) => wake()),
    !did(since, 'the call adopts a child') &&
      move(
        'the call adopts a child',
        { type: 'adopt', token, process: identityOf(7) },
        ({ runner, context }) =>
          runner.run(() =>
            context.adopt(7).then(
              () => 'recorded',
              () => 'stale',
            ),
          ),
      ),
    snapshot.matches('running') && [
      runs(ABORTS, interrupt, ({ abort }) => abort()),
      move(STOPS_UNHEARD, stopped, async (world) => {
        const { runner } = world;
        runner.failCommitOf('interrupt');
        await runner.runUntil('interrupt', runner.abort);
        await runner.runUntil('stopped', () => fail(runner));
      }),
      probed(DIES, 'gone'),
      probed('the runner cannot be probed', 'unknown'),
    ],
  ];
}
