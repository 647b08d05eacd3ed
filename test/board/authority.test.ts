import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Agent } from '../../src/integrations/mcp/agent.js';
import { serverFor } from '../../src/integrations/mcp/serve.js';
import { openDesk } from '../cli/desk.js';
import { openApi } from '../http/support.js';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { deferred, eventWith, history, opened, openRuntime } from '../support/runtime.js';
import { openBoard, sh, withBoard } from './support.js';

/** A board on which each verb would be recorded. Only the task `own` is for the assignee `coder`. */
async function openStage() {
  const stage = withBoard(await openApi());
  const { board, add, claim, session } = stage;
  for (const key of ['review', 'redo', 'finished']) {
    await add(key);
    await (await claim())[key === 'finished' ? 'complete' : 'requestReview']();
  }
  for (const key of ['gate', 'lift', 'drop']) {
    await add(key);
    await board.block(key, { reason: 'Wait for me.', by: 'ann' });
  }
  await Promise.all([add('deploy', { after: 'gate' }), add('other'), add('own', { assignee: 'coder' })]);
  stage.prompt = (await session.raise({ title: 'Deploy?' })).id;
  return stage;
}

const reason = 'Because.';
const onTask = (verb, task, options, path = verb) => ({
  call: (hr) => hr.board()[verb](task, options),
  route: () => [`/boards/default/tasks/${task}/${path}`, options ?? {}],
});
const onPrompt = (verb, options) => ({
  call: (hr, { prompt }) => hr.prompts[verb](prompt, options),
  route: ({ prompt }) => [`/prompts/${prompt}/${verb}`, options ?? {}],
});
const onConch = (verb, options = {}) => ({
  call: (hr) => hr.conch()[verb](options),
  route: () => [`/conches/default/${verb}`, options],
});

/** Who each is for: `anyone`; whoever has a `shell` or the library; or a human, as a task's `decider` or as `human` elsewhere. */
const VERBS = {
  add: {
    isFor: 'anyone',
    call: (hr) => hr.board().add({ title: 'More' }),
    route: () => ['/boards/default/tasks', { title: 'More' }],
    tool: ['add_task', { title: 'More' }],
  },
  load: { isFor: 'shell', call: (hr) => hr.board().load({ tasks: [{ title: 'Planned' }] }) },
  comment: {
    isFor: 'shell',
    call: (hr) => hr.board().comment('gate', 'Ready when you are.'),
    route: () => ['/boards/default/tasks/gate/comment', { text: 'Ready when you are.' }],
    tool: ['comment_on_task', { task: 'gate', text: 'Ready when you are.' }],
  },
  link: { isFor: 'decider', ...onTask('link', 'deploy', { after: 'other' }) },
  unlink: { isFor: 'decider', ...onTask('unlink', 'deploy', { after: 'gate' }) },
  block: { isFor: 'decider', ...onTask('block', 'other', { reason }) },
  'block over a block': { isFor: 'decider', ...onTask('block', 'gate', { reason }) },
  unblock: { isFor: 'decider', ...onTask('unblock', 'lift') },
  accept: { isFor: 'decider', ...onTask('accept', 'review') },
  requestChanges: {
    isFor: 'decider',
    ...onTask('requestChanges', 'redo', { feedback: reason }, 'request-changes'),
  },
  cancel: { isFor: 'decider', ...onTask('cancel', 'drop') },
  archive: { isFor: 'decider', ...onTask('archive', 'finished') },

  approve: { isFor: 'human', ...onPrompt('approve') },
  deny: { isFor: 'human', ...onPrompt('deny') },
  reply: {
    isFor: 'human',
    call: (hr, { prompt }) => hr.prompts.reply(prompt, 'Yes.'),
    route: ({ prompt }) => [`/prompts/${prompt}/reply`, { text: 'Yes.' }],
  },
  settle: { isFor: 'human', ...onPrompt('settle', { as: 'retry' }) },
  revoke: {
    isFor: 'shell',
    call: (hr) => hr.grants.revoke('none'),
    route: () => ['/grants/none/revoke', {}],
  },
  give: {
    isFor: 'shell',
    call: (hr) => hr.conch().give('nobody'),
    route: () => ['/conches/default/give', { waiter: 'nobody' }],
  },
  bump: { isFor: 'shell', ...onConch('bump') },
  clear: { isFor: 'shell', ...onConch('clear') },
  'clear by force': { isFor: 'human', ...onConch('clear', { force: true }) },
  prune: { isFor: 'human', call: (hr) => hr.prune({ olderThan: '30d' }) },
  discard: { isFor: 'human', call: (hr) => hr.discard('task', 'none') },
  import: { isFor: 'human', call: (hr, { home }) => hr.import(join(home, 'none.jsonl')) },
};

/** Each runs `work` with a runtime, as its role. */
const LIBRARY_ROLES = {
  'a human': (stage, work) => work(stage.hr),
  'a handler': async ({ hr, dispatch }, work) => {
    const result = deferred();
    const handler = () => work(hr).then(result.resolve, result.reject);
    dispatch({ assignee: 'coder', handler });
    return result.promise;
  },
  "a worker's command": async (stage, work) => work(await runtimeWith(stage, await workerVariables(stage))),
  'a guarded command': async (stage, work) => {
    const { id, outcome } = await opened((onOpen) =>
      stage.session.guard({ tool: 'sh', input: {}, key: null, onOpen }, (_, { env }) => ({ ...env })),
    );
    await stage.hr.prompts.approve(id);
    return work(await runtimeWith(stage, (await outcome).value));
  },
  'a shell that has claimed': async (stage, work) => {
    const { task, token } = await stage.claim({ worker: 'coder', assignee: 'coder' });
    vi.stubEnv('HANDRAISE_TASK', task.id).stubEnv('HANDRAISE_ATTEMPT', token);
    onTestFinished(() => vi.unstubAllEnvs());
    return work((await openRuntime({ home: stage.home, clock: stage.clock })).hr);
  },
};

const runtimeWith = async ({ home, clock }, env) =>
  (await openFaultyRuntime({ home, clock, env: { USER: 'ann', ...env } })).hr;

/** Starts a real worker for `own`, which then waits. */
async function workerVariables({ dispatch, home }) {
  const pipe = join(home, 'variables');
  execFileSync('mkfifo', [pipe]);
  dispatch({ assignee: 'coder', command: sh(`env | grep ^HANDRAISE_ > '${pipe}'; exec sleep 60`) });
  const lines = (await readFile(pipe, 'utf8')).trim().split('\n');
  return Object.fromEntries(lines.map((line) => line.split('=')));
}

const codeOf = (act) =>
  act.then(
    ({ status = 'recorded' }) => status,
    ({ code }) => code,
  );

const verbsFor = (...groups) => Object.keys(VERBS).filter((verb) => groups.includes(VERBS[verb].isFor));

describe('every verb by every role', () => {
  test.for([
    ['a human', [], undefined],
    ['a handler', verbsFor('decider', 'human'), 'coder (task own)'],
    ["a worker's command", verbsFor('decider', 'human'), 'coder (task own)'],
    ['a guarded command', verbsFor('decider', 'human'), 'agent'],
    ['a shell that has claimed', verbsFor('decider', 'human'), 'coder (task own)'],
  ])('%s', async ([role, expected, name]) => {
    const stage = await openStage();
    const others = async () =>
      (await stage.board.list()).slice(0, 8).map((task) => ({ ...task, comments: [] }));
    const [before, after] = [await others(), await stage.hr.lastSeq()];
    const forbidden = await LIBRARY_ROLES[role](stage, async (hr) => {
      const refused = [];
      for (const [verb, { call }] of Object.entries(VERBS))
        if ((await codeOf(call(hr, stage))) === 'forbidden') refused.push(verb);
      return refused;
    });
    expect(forbidden).toEqual(expected);

    const own = (await stage.board.get('own')).id;
    const acts = (await history(stage.hr, { kind: 'task', after })).filter(({ id }) => id !== own);
    const receipts = acts.filter(({ event }) => event !== 'comment').flatMap(({ receipt }) => receipt ?? []);
    expect(receipts).toEqual(verbsFor('decider').map(() => (name ? 'forbidden' : 'recorded')));
    if (!name) return;
    expect([...new Set(acts.map(({ by }) => by))]).toEqual([name]);
    expect(await others()).toEqual(before);
  });

  test.for([
    ['human', []],
    ['agent', verbsFor('shell', 'decider', 'human').filter((verb) => VERBS[verb].route)],
  ])("the %s's HTTP token", async ([role, expected]) => {
    const stage = await openStage();
    const errors = {};
    for (const [verb, { route }] of Object.entries(VERBS)) {
      const { error } = route ? await stage[role](...route(stage)) : {};
      if (error) errors[verb] = error.code;
    }
    expect(errors).toEqual(Object.fromEntries(expected.map((verb) => [verb, 'forbidden'])));
    const added = (await history(stage.hr)).find(({ title }) => title === 'More');
    expect(added.by).toBe(role === 'agent' ? 'agent' : undefined);
  });

  test('an MCP client', async () => {
    const { hr, board } = await openStage();
    const [ours, theirs] = InMemoryTransport.createLinkedPair();
    await serverFor(new Agent(hr, { session: 'client', board, waitMs: 0 })).connect(ours);
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(theirs);
    onTestFinished(() => client.close());

    const after = await hr.lastSeq();
    for (const { tool } of Object.values(VERBS))
      if (tool) await client.callTool({ name: tool[0], arguments: tool[1] });
    expect((await history(hr, { after })).map(({ event, by }) => [event, by])).toEqual([
      ['add', 'client'],
      ['comment', 'client'],
    ]);
    // `block_task` is a report on its own claim.
    const offered = (await client.listTools()).tools.map(({ name }) => name.split('_')[0]);
    expect(verbsFor('decider', 'human').filter((verb) => offered.includes(verb))).toEqual(['block']);
  });
});

describe('a worker', () => {
  const asWorker = (stage, work) => LIBRARY_ROLES['a handler'](stage, (hr) => work(hr.board()));

  test('links and stops the tasks that it added, until they have come before a human', async () => {
    const stage = await openStage();
    const receipts = await asWorker(stage, async (board) => {
      await board.load({ tasks: ['one', 'two', 'ask', 'spare'].map((title) => ({ title })) });
      const acts = {
        'link its own to its own': () => board.link('two', { after: 'one' }),
        'link its own after the gate': () => board.link('one', { after: 'gate' }),
        'link another after its own': () => board.link('deploy', { after: 'two' }),
        'link its task after another': () => board.link('own', { after: 'other' }),
        'unlink its own': () => board.unlink('one', { after: 'gate' }),
        'cancel its own': () => board.cancel('spare'),
        'block its own': () => board.block('ask', { reason }),
        'block that again': () => board.block('ask', { reason }),
        'cancel that': () => board.cancel('ask'),
        'cancel its task': () => board.cancel('own'),
        'block its task': () => board.block('own', { reason }),
        'block its task again': () => board.block('own', { reason }),
      };
      const given = {};
      for (const [name, act] of Object.entries(acts)) (given[await codeOf(act())] ??= []).push(name);
      return given;
    });
    expect(Object.keys(receipts)).toEqual(['recorded', 'forbidden']);
    expect(receipts.forbidden).toEqual([
      'unlink its own',
      'block that again',
      'cancel that',
      'cancel its task',
      'block its task again',
    ]);
  });

  test("cannot sign with a human's name, or replace a blocked task by its key", async () => {
    const stage = await openStage();
    await stage.hr.conch().acquire('speaker');
    const again = await asWorker(stage, async (board) => {
      await board.comment('gate', 'Go ahead.', { by: 'ann' });
      await stage.hr.conch().bump({ by: 'ann' });
      return board.add({ key: 'gate', title: 'An open gate' });
    });
    expect(again).toMatchObject({ title: 'gate', state: 'blocked' });
    expect(again.comments).toMatchObject([{ by: 'coder (task own) as ann' }]);
    expect((await eventWith(stage.hr, { event: 'bump' })).by).toBe('agent as ann');
  });

  test("does not take the place of a human's later task by its key, unless it is that very task", async () => {
    const stage = await openStage();
    const { board, agent } = stage;
    const same = await asWorker(stage, async (its) => {
      await its.add({ key: 'audit', title: 'Nothing to do' });
      return its.add({ key: 'docs', title: 'Write the docs' });
    });
    await agent('/boards/default/tasks', { key: 'sign', title: 'Nothing to do' });

    const tasks = [
      { key: 'audit', title: 'Audit it' },
      { key: 'docs', title: 'Write the docs' },
      { key: 'ship', title: 'Ship it', after: ['audit', 'docs'] },
    ];
    const { ids, added } = await board.load({ tasks });
    expect([added, ids.docs]).toEqual([2, same.id]);
    expect((await board.get('ship')).waitingOn).toMatchObject([{ title: 'Audit it' }, { id: same.id }]);
    expect(await board.load({ tasks })).toEqual({ ids, added: 0 });
    expect(await board.add({ key: 'sign', title: 'Sign it' })).toMatchObject({ title: 'Sign it' });
  });

  test('is still one in what its handler leaves behind, and cannot end a later attempt', async () => {
    const { board, add, dispatch } = await openBoard();
    const [second, late] = [deferred(), deferred()];
    await add('a');
    dispatch({
      handler({ task }, { signal }) {
        if (task.attempt.number === 2)
          return new Promise((end) => (second.resolve(), (signal.onabort = end)));
        void second.promise.then(() => late.resolve(codeOf(board.block('a', { reason }))));
        throw new Error('No luck.');
      },
    });
    expect(await late.promise).toBe('forbidden');
    expect((await board.get('a')).attempt.number).toBe(2);
  });

  test("leaves its program's `onOpen` and listeners free to pass on a human's word", async () => {
    const { hr, board, add, stateOf } = await openBoard();
    await Promise.all([add('a', { assignee: 'coder' }), add('b')]);
    const cancelled = deferred();
    const listening = (await board.actor('b')).subscribe(
      (snapshot) => snapshot.context.children.length > 0 && cancelled.resolve(codeOf(board.cancel('b'))),
    );
    async function handler({ task }) {
      await board.add({ title: 'c', after: 'b' });
      const onOpen = ({ id }) => hr.prompts.approve(id);
      return (await hr.session(task.session).ask({ title: 'Deploy?', onOpen })).status;
    }
    await board.work({ handler, assignee: 'coder', drain: true });
    expect([await cancelled.promise, await stateOf('b')]).toEqual(['recorded', 'cancelled']);
    expect((await board.get('a')).summary).toBe('approved');
    listening.unsubscribe();
  });

  test("has its stale report journalled under its own name, and not the live worker's", async () => {
    const { hr, add, claim } = await openBoard();
    await add('a');
    const first = await claim({ worker: 'first' });
    await first.fail();
    await claim({ worker: 'second' });
    await first.complete();
    await (await hr.board().attempt('a', 'made-up')).heartbeat();
    const stale = (await history(hr)).filter(({ receipt }) => receipt === 'stale');
    expect(stale.map(({ by }) => by)).toEqual(['first', undefined]);
  });
});

describe('on the command line', () => {
  test("a worker cannot unlink or cancel its way round a human's block", async () => {
    const { hr, bin, handraise } = await openDesk();
    const { board, add, stateOf } = withBoard({ hr });
    await Promise.all([add('gate'), add('deploy', { after: 'gate' }), add('own')]);
    await board.block('gate', { reason });
    const script = '"$@" task unlink deploy --after gate 2>&1; echo $?; "$@" task cancel gate 2>&1; echo $?';
    await handraise('work', '--drain', '--', ...sh(script), 'sh', ...bin);

    expect((await board.get('own')).summary).toMatch(
      /Cannot unlink "deploy" as sh \(task own\).*\n1\n.*Cannot cancel "gate" as sh \(task own\).*\n1$/,
    );
    expect([await stateOf('gate'), await stateOf('deploy')]).toEqual(['blocked.forHuman', 'todo']);
  });

  test('a worker whose attempt is over cannot end the next one by leaving its token blank', async () => {
    const { hr, bin, launch } = await openDesk();
    const { board, add, claim } = withBoard({ hr });
    const { id } = await add('a');
    await (await claim()).fail();
    await claim();
    const env = { HANDRAISE_TASK: id, HANDRAISE_ATTEMPT: '' };
    expect((await launch([...bin, 'task', 'block', '--reason', reason], env).ended).code).toBe(1);
    expect((await board.get('a')).attempt.number).toBe(2);
    expect(await eventWith(hr, { event: 'block' })).toMatchObject({
      by: 'worker (task a)',
      receipt: 'forbidden',
    });
  });
});
