import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { assign, createMachine, enqueueActions } from 'xstate';
import { deferred, openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';

const KIB = 1024;
const MIB = 1024 * KIB;
const DAY_MS = 86_400_000;

/** Text that no store can compress, which ends in a letter of two bytes, so that counting letters would show. */
const textOf = (bytes, seed = '') =>
  `${createHash('shake256', { outputLength: bytes })
    .update(seed)
    .digest('base64url')
    .slice(0, bytes - 2)}é`;

const jsonOf = (bytes) => ({ title: textOf(bytes - '{"title":""}'.length) });
const nested = (levels) => (levels === 1 ? {} : { not: nested(levels - 1) });
const depthOf = ({ not }) => (not ? 1 + depthOf(not) : 1);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const raise = async ({ hr, session }, request) =>
  hr.prompts.get((await session.raise({ title: 'Go?', ...request })).id);
const add = async ({ hr }, request) => hr.board().get((await hr.board().add({ title: 'Do', ...request })).id);

async function runningJob({ hr }) {
  const [started, ended] = [deferred(), deferred()];
  const handler = (reporter) => {
    reporter.signal.addEventListener('abort', ended.resolve);
    started.resolve(reporter);
    return ended.promise;
  };
  const job = await hr.jobs().start({ id: 'job', handler });
  return { job, reporter: await started.promise };
}

const box = createMachine({
  id: 'box',
  context: {},
  on: {
    fill: { actions: assign(({ event }) => jsonOf(event.bytes)) },
    nest: { actions: assign(({ event }) => nested(event.levels)) },
    countDown: { actions: assign(({ event }) => ({ left: event.from })) },
    remind: {
      actions: enqueueActions(({ enqueue, event }) =>
        times(event.count, (id) => enqueue.raise({ type: 'ring' }, { id: String(id), delay: DAY_MS })),
      ),
    },
  },
  always: {
    guard: ({ context }) => context.left > 0,
    actions: assign({ left: ({ context }) => context.left - 1 }),
  },
});

const boxOf = ({ hr }) => hr.actors(box).get('box');

/**
 * A row is what is limited, the limit, how to make a value of a size, and how to use one. `use` gives the value as
 * it was stored. `given` prepares what each use needs.
 */
const prompts = [
  ['a title', 4 * KIB, textOf, async (world, title) => (await raise(world, { title })).title],
  ["a tool's name", KIB, textOf, async (world, tool) => (await raise(world, { tool })).tool],
  [
    "a session's name",
    KIB,
    textOf,
    async ({ hr }, session) => {
      await hr.session(session).raise({ title: 'Go?' });
      return (await hr.prompts.list({ session }))[0].session;
    },
  ],
  [
    'a key',
    64 * KIB,
    textOf,
    async (world, key) => (await raise(world, { key })).id === (await raise(world, { key })).id && key,
  ],
  [
    'the choices of a question',
    64 * KIB,
    (bytes) => [textOf(KIB), textOf(bytes - KIB)],
    async ({ hr, session }, choices) =>
      (await hr.prompts.get((await session.question({ title: 'Which?', choices, wait: 0 })).id)).choices,
  ],
  ...['input', 'meta'].map((field) => [
    `the depth of ${field}`,
    100,
    nested,
    async (world, value) => (await raise(world, { [field]: value }))[field],
  ]),
  [
    'a deadline',
    365 * DAY_MS,
    (ms) => ms,
    async (world, expiresIn) => Date.parse((await raise(world, { expiresIn })).expiresAt) - world.clock.now(),
  ],
];

/** A row is what is limited, the limit, how to give it, and the field of the prompt that shows it. */
const answers = [
  ["a person's name", KIB, (prompts, id, by) => prompts.deny(id, { by }), 'by'],
  ['a reason', 64 * KIB, (prompts, id, reason) => prompts.deny(id, { reason }), 'reason'],
  ['a reply', 64 * KIB, (prompts, id, text) => prompts.reply(id, text), 'answer'],
];

const tasks = [
  ['a title', 4 * KIB, textOf, async (world, title) => (await add(world, { title })).title],
  ['a body', 256 * KIB, textOf, async (world, body) => (await add(world, { body })).body],
  [
    'the names of a board, key, assignee and worker, all at once',
    KIB,
    (bytes) => ['board', 'key', 'assignee', 'worker'].map((seed) => textOf(bytes, seed)),
    async ({ hr }, [name, key, assignee, worker]) => {
      await hr.board(name).add({ title: 'Do', key, assignee });
      await (await hr.board(name).claim({ worker, assignee })).attempt.complete();
      const task = await hr.board(name).get(key);
      return [task.board, task.key, task.assignee, task.attempts[0].worker];
    },
  ],
  [
    'a comment',
    16 * KIB,
    textOf,
    async ({ hr }, text, { id }) => (
      await hr.board().comment(id, text),
      (await hr.board().get(id)).comments[0].text
    ),
    add,
  ],
];

const jobs = [
  [
    'an id',
    KIB,
    textOf,
    async ({ hr }, id) => {
      await (await hr.jobs().start({ id, handler: () => id })).result();
      return (await (await hr.jobs().get(id)).result()).value;
    },
  ],
  [
    'a line of progress',
    4 * KIB,
    textOf,
    async ({ hr }, text, { reporter }) => {
      await reporter.progress(text);
      return (await hr.snapshots.list({ kind: 'job' }))[0].snapshot.context.progress;
    },
    runningJob,
  ],
  [
    'a resume record',
    8 * MIB,
    jsonOf,
    async ({ hr }, record, { job, reporter }) => (
      await reporter.saveResume(record),
      hr.jobs().resumeRecord(job.id)
    ),
    runningJob,
  ],
  [
    'a schema',
    8 * MIB,
    jsonOf,
    async ({ hr }, output) =>
      (await (await hr.jobs().start({ output, handler: () => 1 })).result()).status === 'succeeded' && output,
  ],
  [
    'stdin, and the output that repeats it',
    8 * MIB,
    (bytes) => JSON.stringify(jsonOf(bytes)),
    async ({ hr }, stdin) =>
      JSON.stringify((await (await hr.jobs().start({ command: ['cat'], stdin, output: {} })).result()).value),
  ],
];

const actors = [
  [
    'a context',
    8 * MIB,
    (bytes) => bytes,
    async (_, bytes, actor) =>
      Buffer.byteLength(JSON.stringify((await actor.send({ type: 'fill', bytes })).context)),
    boxOf,
  ],
  [
    'the depth of a context',
    100,
    nested,
    async (_, value, actor) => (await actor.send({ type: 'nest', levels: depthOf(value) })).context,
    boxOf,
  ],
  [
    'the delayed events',
    1000,
    (count) => count,
    async ({ hr }, count, actor) => {
      await actor.send({ type: 'remind', count });
      return (await hr.snapshots.get('box', 'box')).timers.length;
    },
    boxOf,
  ],
];

/**
 * A session's pending prompts reach their limit in a test of their own, on each store. A task's 5,000 parents are left
 * out, since they take 4,000 links: the same check holds its children.
 */
export function testLimits(newStore) {
  const start = async (config) => {
    const store = newStore();
    return { ...(await openRuntime({ store, config })), store };
  };

  /** Nothing may be stored. A name or a list that is too long counts as a bad argument. */
  async function expectRefusal({ hr }, act) {
    const before = await hr.lastSeq();
    const outcome = await act().then(
      () => ({ code: 'accepted' }),
      (error) => error,
    );
    expect(`${outcome.code}: ${outcome.message}`).toMatch(
      /^(limit_exceeded|invalid_argument: .*(at most|<=))/,
    );
    expect(outcome.message.length).toBeLessThan(500);
    expect(await hr.lastSeq()).toBe(before);
  }

  /** A diff of megabytes would take minutes. */
  const expectSame = (actual, expected) => expect(digestOf(actual)).toBe(digestOf(expected));
  const digestOf = (value) =>
    createHash('sha1')
      .update(String(JSON.stringify(value)))
      .digest('hex');

  describe.for(Object.entries({ prompts, tasks, jobs, actors }))('of %s', ([, rows]) => {
    test.for(rows)('%s is kept whole at %i, and one more is refused', async ([, limit, make, use, given]) => {
      const world = await start();
      const prepared = await given?.(world);
      await expectRefusal(world, () => use(world, make(limit + 1), prepared));
      expectSame(await use(world, make(limit), prepared), make(limit));
      expect(world.warnings).toEqual([]);
    });
  });

  test.for(answers)(
    '%s is kept whole at %i, and one more leaves the prompt open',
    async ([, limit, give, field]) => {
      const { hr, session } = await start();
      const { id } = await session.question({ title: 'Which?', wait: 0 });
      expect(await give(hr.prompts, id, textOf(limit + 1))).toMatchObject({ status: 'invalid' });
      expect(await give(hr.prompts, id, textOf(limit))).toEqual({ status: 'recorded' });
      expectSame((await hr.prompts.get(id))[field], textOf(limit));
    },
  );

  test.for([
    ['complete', 'summary', 'done'],
    ['block', 'reason', 'blocked'],
  ])('a worker can %s with a %s of 16 KiB, and a longer one is cut short', async ([verb, field, state]) => {
    const world = await start();
    async function report(text) {
      const { id } = await add(world);
      await (await world.hr.board().claim({ worker: 'worker' })).attempt[verb]({ [field]: text });
      const task = await world.hr.board().get(id);
      expect(task.state).toBe(state);
      return task.attempts[0].text;
    }
    expectSame(await report(textOf(16 * KIB)), textOf(16 * KIB));
    const cut = await report(textOf(16 * KIB + 1));
    expect(Buffer.byteLength(cut)).toBeLessThanOrEqual(16 * KIB);
    expectSame(cut.slice(0, 15 * KIB), textOf(16 * KIB + 1).slice(0, 15 * KIB));
  });

  test('an actor takes 1,000 steps for one event, and none of 1,001', async () => {
    const actor = await boxOf(await start());
    // The event's own transition is the first step.
    await expect(actor.send({ type: 'countDown', from: 1000 })).rejects.toThrow('more than 1000');
    expect(actor.getSnapshot().context).toEqual({});
    expect((await actor.send({ type: 'countDown', from: 999 })).context).toEqual({ left: 0 });
  });

  test('a call with an input, schema, meta, edit and result of 8 MiB each runs, moves and replays', async () => {
    const world = await start();
    const { hr, session } = world;
    const [most, more] = [jsonOf(8 * MIB), jsonOf(8 * MIB + 1)];
    const edited = { title: `!${most.title.slice(1)}` };
    const call = { tool: 'upload', key: 1, input: most, schema: most, meta: most };
    for (const field of ['input', 'schema', 'meta'])
      await expectRefusal(world, () => session.propose({ ...call, [field]: more }));
    const { id } = await session.propose(call);
    expect(await hr.prompts.approve(id, { input: more })).toMatchObject({ status: 'invalid' });
    await hr.prompts.approve(id, { input: edited });
    await session.guard(call, (input) => input);

    const [file, moved] = [`${scratchFolder()}/export.jsonl`, await start()];
    await hr.export(file);
    await moved.hr.import(file);
    expectSame((await moved.session.guard(call, () => 'again')).value, edited);
  });

  test('an import refuses a line past 256 MiB, and leaves the store unused', async () => {
    const { hr } = await start();
    const piece = Buffer.alloc(MIB, 'x');
    const source = Readable.from([...times(256, () => piece), 'x']);
    await expect(hr.import(source)).rejects.toThrow('longer than the limit of 256 MiB');
    expect(await hr.lastSeq()).toBe(0);
  });

  test('a result past 8 MiB reaches its caller, and its call does not run again', async () => {
    const { session } = await start({ rules: [{ allow: '*' }] });
    const more = jsonOf(8 * MIB + 1);
    expectSame((await session.guard({ tool: 'read', key: 1 }, () => more)).value, more);
    const again = await session.guard({ tool: 'read', key: 1 }, () => 'again');
    expect(again).toMatchObject({ status: 'succeeded', replayed: true });
    expect(again.value).toBeUndefined();
  });

  test('guarded calls nest a hundred deep, and the next is refused', async () => {
    const world = await start({ rules: [{ allow: '*' }] });
    const nest = async (depth) => {
      const call = () => world.session.guard({ tool: 'step', key: depth }, () => nest(depth + 1));
      return depth > 100 ? expectRefusal(world, call).then(() => depth) : (await call()).value;
    };
    expect(await nest(1)).toBe(101);
  });

  test('a task has 500 comments, and can still be blocked, unblocked and done', async () => {
    const world = await start();
    const [board, { id }] = [world.hr.board(), await add(world)];
    await Promise.all(times(500, (index) => board.comment(id, `Comment ${index}`)));
    await expect(board.comment(id, 'More')).rejects.toMatchObject({ code: 'limit_exceeded' });
    await board.block(id, { reason: 'Wait.' });
    await board.unblock(id, { note: 'Go on.' });
    await (await board.claim({ worker: 'worker' })).attempt.complete();
    const { state, comments } = await board.get(id);
    expect(state).toBe('done');
    expect(comments.map(({ text }) => text)).toEqual([
      ...times(500, (index) => `Comment ${index}`),
      'Go on.',
    ]);
  });

  test('a task lists its last 50 attempts, and counts them all', async () => {
    const world = await start({ board: { failures: 100 } });
    const [board, { id }] = [world.hr.board(), await add(world)];
    for (let count = 0; count < 51; count++) await (await board.claim({ worker: 'worker' })).attempt.fail();
    const { attempts } = await board.get(id);
    expect(attempts.map(({ number }) => number)).toEqual(times(50, (index) => index + 2));
  });

  test('a task is given 1,000 parents at once, and no more', async () => {
    const world = await start();
    const parents = await Promise.all(times(1001, () => world.hr.board().add({ title: 'First' })));
    const [, ...after] = parents.map(({ id }) => id);
    await expectRefusal(world, () => add(world, { after: [parents[0].id, ...after] }));
    expect(await add(world, { after })).toMatchObject({ state: 'todo', after });
  });

  test('a plan has 5,000 tasks and 100,000 edges, and 5,000 children wait on one task', async () => {
    const world = await start();
    const board = world.hr.board();
    const after = times(20, (index) => `parent ${index}`);
    await board.load({ tasks: after.map((title) => ({ title })) });
    const tasks = times(5000, (index) => ({ title: `child ${index}`, after }));
    await expect(board.load({ tasks: times(5001, (index) => ({ title: `task ${index}` })) })).rejects.toThrow(
      'at most 5000 tasks',
    );
    expect((await board.load({ tasks })).added).toBe(5000);
    await expectRefusal(world, () => add(world, { after: after[0] }));
    expect(await board.counts()).toMatchObject({ ready: 20, todo: 5000 });
  });

  test('a conch has 1,000 parties, refuses the next, and keeps the rest', async () => {
    const world = await start();
    const conch = world.hr.conch();
    await conch.acquire('holder');
    await Promise.all(times(999, (index) => conch.enqueue(`agent ${index}`)));
    await expect(conch.acquire('late')).rejects.toMatchObject({ code: 'limit_exceeded' });
    const { queue } = await conch.status();
    expect(queue.map(({ session }) => session)).toEqual(times(999, (index) => `agent ${index}`));
  });

  test('a pool queues 1,000 jobs, and runs each of them after refusing the next', async () => {
    const world = await start();
    const [pool, gate] = [world.hr.jobs({ concurrency: 50 }), deferred()];
    const begin = (index) => pool.start({ handler: () => gate.promise.then(() => index) });
    const started = await Promise.all(times(1050, begin));
    await expect(begin(1050)).rejects.toMatchObject({ code: 'limit_exceeded' });
    gate.resolve();
    expect((await pool.all(started)).map(({ value }) => value)).toEqual(times(1050, (index) => index));
  });
}
