import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Agent } from '../../src/integrations/mcp/agent.js';
import { OWN_TOOLS } from '../../src/integrations/coding-agents/before-call.js';
import { serverFor } from '../../src/integrations/mcp/serve.js';
import { RemoteSession } from '../../src/runtime/prompts/remote-session.js';
import { openDesk } from '../cli/desk.js';
import { deferred, eventWith, history, openRuntime } from '../support/runtime.js';
import { scratchHome } from '../voicemode/support.js';

/** The real client on the real command. Anything on stdout that is not protocol fails the test. */
function connect({ bin: [command, script], home, folder }, flags = [], env = {}) {
  const args = [script, 'mcp', '--home', home, ...flags];
  return clientOn(new StdioClientTransport({ command, args, cwd: folder, env: { HOME: folder, ...env } }));
}

/** The same client and tools, for what is not about the process. */
async function connectInProcess({ hr }, options = {}) {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  await serverFor(new Agent(hr, { session: 'coder', board: hr.board(), waitMs: 0, ...options })).connect(
    ours,
  );
  return clientOn(theirs);
}

async function clientOn(transport) {
  const client = new Client({ name: 'test', version: '1' });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  onTestFinished(async () => {
    await client.close();
    expect(errors).toEqual([]);
  });
  async function call(name, input = {}, options = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input }, undefined, options);
    const [{ text }] = content;
    return { isError, ...(text.startsWith('{') ? JSON.parse(text) : { text }) };
  }
  return { client, call };
}

const NO_WAIT = ['--wait', '0s'];
const containing = (text) => expect.stringContaining(text);

/** Starts a call, and returns once the journal has an event with these fields. */
async function begun(hr, fields, start) {
  const after = await hr.lastSeq();
  const reply = start().catch((error) => error);
  return { reply, ...(await eventWith(hr, fields, after)) };
}

test('a pending id outlives its server, and brings the edit, the answer or the reason', async () => {
  const desk = await openDesk();
  const { prompts } = desk.hr;
  const first = await connect(desk, NO_WAIT);
  const refund = { title: 'Refund?', input: { amount: 90 }, key: 'order-17' };
  const approval = await first.call('ask_approval', refund);
  const other = await first.call('ask_approval', { ...refund, title: 'Charge?' });
  const question = await first.call('ask_question', { title: 'Where?', choices: ['eu', 'us'] });
  expect(approval).toMatchObject({ status: 'pending', isError: false });
  await first.client.close();

  const { call } = await connect(desk, NO_WAIT);
  const resume = ({ id }) => call('wait_for_answer', { id });
  expect(await resume(question)).toMatchObject({ status: 'pending', id: question.id });
  await prompts.reply(question.id, 'eu');
  await prompts.deny(other.id, { reason: 'Release freeze.' });
  await prompts.approve(approval.id, { input: { amount: 20 } });

  expect(await resume(question)).toMatchObject({ status: 'answered', answer: 'eu' });
  expect(await resume(other)).toMatchObject({ isError: true, message: containing('Release freeze.') });
  expect(await resume(approval)).toMatchObject({ input: { amount: 20 }, message: containing('edited') });
  expect(await call('ask_approval', refund)).toMatchObject({ id: approval.id, note: containing('earlier') });
  expect(await prompts.list()).toHaveLength(3);
});

test("a pending id from a task's session outlives its server too, with an input that the human added", async () => {
  const runtime = await openRuntime();
  await runtime.hr.board().add({ title: 'Deploy' });
  const first = await connectInProcess(runtime);
  await first.call('claim_task');
  const { id } = await first.call('ask_approval', { title: 'Ship?' });
  await runtime.hr.prompts.approve(id, { input: { to: 'staging' } });

  const resumeAs = async (session) =>
    (await connectInProcess(runtime, { session })).call('wait_for_answer', { id });
  expect(await resumeAs('coder')).toMatchObject({
    id,
    status: 'approved',
    edited: true,
    input: { to: 'staging' },
  });
  expect(await resumeAs('stranger')).toMatchObject({ status: 'notFound' });
});

test('a store that fails during the wait leaves the model an id to come back with', async () => {
  const runtime = await openRuntime();
  const { hr } = await runtime.another();
  const { call } = await connectInProcess(runtime, { waitMs: 45_000 });
  const { id, reply } = await begun(hr, { to: 'pending' }, () => call('ask_approval', { title: 'Ship?' }));

  await runtime.hr.close();

  expect(await reply).toMatchObject({ id, status: 'pending', error: containing('closed') });
  expect((await hr.prompts.get(id)).state).toBe('pending');
});

test("a store that says nothing gives pending before the client's timeout can withdraw the prompt", async () => {
  const { call } = await connectInProcess(await openRuntime(), { waitMs: 45_000 });
  const waiting = deferred();
  vi.spyOn(RemoteSession.prototype, 'wait').mockImplementation(
    (id) => new Promise(() => waiting.resolve(id)),
  );
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());

  const reply = call('ask_approval', { title: 'Ship?' });
  const id = await waiting.promise;
  await vi.advanceTimersByTimeAsync(60_000);

  expect(await reply).toMatchObject({ id, status: 'pending', error: containing('does not respond') });
});

test('progress keeps a client with a short timeout waiting, for an answer and for the conch', async () => {
  const desk = await openDesk();
  const { hr } = desk;
  const { call } = await connect(desk);
  const { turn } = await hr.conch().acquire('rival');
  /** Four notes of progress take longer than the timeout. */
  function patiently(name, input) {
    const outlasted = deferred();
    const onprogress = ({ progress }) => progress === 4 && outlasted.resolve();
    const reply = call(name, input, { timeout: 3500, resetTimeoutOnProgress: true, onprogress });
    return { reply, outlasted: Promise.race([outlasted.promise, reply]) };
  }

  const calls = [patiently('ask_approval', { title: 'Ship?' }), patiently('take_conch')];
  await Promise.all(calls.map(({ outlasted }) => outlasted));
  await hr.prompts.approve((await hr.inbox())[0].id);
  await turn.release();

  const replies = await Promise.all(calls.map(({ reply }) => reply));
  expect(replies).toMatchObject([{ status: 'approved' }, { status: 'acquired' }]);
});

test('the hints say that no tool is destructive, which only read, and which add again when repeated', async () => {
  const { tools } = await (await connectInProcess(await openRuntime())).client.listTools();
  // A connected agent uses these unasked.
  expect(tools.map(({ name }) => name)).toEqual(OWN_TOOLS);
  const named = (matches) => tools.filter((one) => matches(one.annotations)).map(({ name }) => name);

  // A hint that is left out counts as the worse case.
  expect(named((hints) => hints.destructiveHint !== false || hints.openWorldHint !== false)).toEqual([]);
  expect(named((hints) => hints.readOnlyHint)).toEqual(['list_tasks', 'show_task']);
  expect(named((hints) => !hints.idempotentHint).join(' ')).toBe(
    'ask_approval ask_question add_task comment_on_task',
  );
});

test("the printed settings reach the user's store and board, though the client strips the variables", async () => {
  const desk = await openDesk();
  const printing = [...desk.bin, 'mcp', '--print-config', '--expires-in', '1h', ...NO_WAIT];
  const { stdout } = await desk.launch(printing, { HANDRAISE_BOARD: 'night' }).ended;
  const settings = JSON.parse(stdout).mcpServers.handraise;
  const { call } = await clientOn(new StdioClientTransport({ ...settings, env: { HOME: desk.folder } }));

  const { id } = await call('ask_approval', { title: 'Ship?' });
  const { task } = await call('add_task', { title: 'Paint' });

  const { raisedAt, expiresAt } = await desk.hr.prompts.get(id);
  expect(Date.parse(expiresAt) - Date.parse(raisedAt)).toBe(3_600_000);
  expect(await desk.hr.board('night').list()).toMatchObject([{ id: task.id }]);
});

test("the printed settings have a server's URL and variables, and never its password", async () => {
  const desk = await openDesk();
  const { stdout, stderr } = await desk.launch([...desk.bin, 'mcp', '--print-config'], {
    HANDRAISE_STORE: 'postgresql://ann:hunter2@/shop?host=/nowhere',
    PGPORT: '6432',
    PGPASSWORD: 'hunter2',
  }).ended;

  const { args, env } = JSON.parse(stdout).mcpServers.handraise;
  expect([args.at(-1), env]).toEqual(['postgresql://ann@/shop?host=/nowhere', { PGPORT: '6432' }]);
  expect(stdout + stderr).not.toContain('hunter2');
  expect(stderr).toContain('~/.pgpass');
});

test('a call waits for its answer; a cancel withdraws it; a closed stdin leaves only what has a key', async () => {
  const desk = await openDesk();
  const { hr } = desk;
  const { client, call } = await connect(desk);
  const ask = (input, options) =>
    begun(hr, { to: 'pending' }, () => call('ask_approval', { title: 'Ship?', ...input }, options));

  const answered = await ask();
  await hr.prompts.approve(answered.id, { by: 'ann' });
  expect(await answered.reply).toMatchObject({ status: 'approved', by: 'ann' });

  const cancel = new AbortController();
  const { id } = await ask({ key: 'first' }, { signal: cancel.signal });
  cancel.abort();
  await eventWith(hr, { id, to: 'cancelled' });
  expect(await call('wait_for_answer', { id })).toMatchObject({ status: 'cancelled', isError: true });

  const [keyed] = [await ask({ key: 'second' }), await ask()];
  expect(await call('take_conch')).toMatchObject({ status: 'acquired' });
  await client.close();
  expect((await hr.inbox()).map((item) => item.id)).toEqual([keyed.id]);
  expect((await history(hr, { kind: 'conch' })).at(-1)).toMatchObject({ event: 'release', to: 'idle' });
});

test('a wait for the conch keeps its place between calls, and a turn can be asked in, released or lost', async () => {
  const desk = await openDesk();
  const conch = desk.hr.conch();
  const { call } = await connectInProcess(desk, { session: 'voice' });
  const { turn } = await conch.acquire('rival');

  const { ticket, holder } = await call('take_conch');
  const later = await conch.enqueue('later');
  expect(holder.session).toBe('rival');
  expect(await call('take_conch', { ticket })).toMatchObject({ status: 'pending', ticket });
  expect(await call('take_conch', { ticket: later.ticket })).toMatchObject({ status: 'stale' });
  expect(await call('release_conch', { ticket: later.ticket })).toMatchObject({ isError: true });
  await turn.release();
  expect(await call('take_conch', { ticket })).toMatchObject({ status: 'acquired' });

  const { id } = await call('ask_question', { title: 'Where?', on_conch: true });
  expect(await call('release_conch')).toMatchObject({ status: 'released' });
  expect(await conch.status()).toMatchObject({ state: 'awaitingHuman', holder: { session: 'voice' } });
  await desk.hr.prompts.reply(id, 'eu');
  expect((await conch.status()).holder.session).toBe('later');
  expect(await call('release_conch')).toMatchObject({ status: 'stale' });

  await conch.leave(later.ticket);
  await call('take_conch');
  await conch.bump({ by: 'ann' });
  expect(await call('release_conch')).toMatchObject({
    status: 'stale',
    message: containing('bumped by ann'),
  });
});

test('the holder of a conch that is tied to voicemode is told how to speak through it', async () => {
  scratchHome();
  const runtime = await openRuntime({ config: { conch: { voicemode: true } } });
  const [tied, untied] = [
    await connectInProcess(runtime),
    await connectInProcess(runtime, { conch: 'phone' }),
  ];
  expect((await tied.call('take_conch')).message).toContain('skip_conch=true');
  expect((await untied.call('take_conch')).message).not.toContain('voicemode');
});

test('a place that has lapsed is stale to its ticket, and no obstacle without it', async () => {
  const runtime = await openRuntime();
  const { call } = await connectInProcess(runtime);
  async function missTurn() {
    const { turn } = await runtime.hr.conch().acquire('rival');
    const { ticket } = await call('take_conch');
    await turn.release();
    await runtime.clock.advance(30_000);
    return ticket;
  }

  expect(await call('take_conch', { ticket: await missTurn() })).toMatchObject({ status: 'stale' });
  await missTurn();
  expect(await call('take_conch')).toMatchObject({ status: 'acquired' });
});

test('a cancel, a release and a disconnect each leave the line for the conch', async () => {
  const desk = await openDesk();
  const conch = desk.hr.conch();
  const { client, call } = await connectInProcess(desk, { waitMs: 45_000 });
  await conch.acquire('rival');
  const cancel = new AbortController();

  for (const leave of [async () => cancel.abort(), () => call('release_conch'), () => client.close()]) {
    const options = cancel.signal.aborted ? {} : { signal: cancel.signal };
    const { seq } = await begun(desk.hr, { event: 'enqueue' }, () => call('take_conch', {}, options));
    await leave();
    await eventWith(desk.hr, { event: 'returnTicket' }, seq);
    expect((await conch.status()).queue).toEqual([]);
  }
});

test('a client works the board, and an expired prompt of its own blocks its task', async () => {
  const desk = await openDesk();
  const board = desk.hr.board();
  const { call } = await connectInProcess(desk, { waitMs: 45_000, expiresInMs: 1 });
  const { task: schema } = await call('add_task', { title: 'Schema', body: '## How to report\nIn metric.' });
  await board.add({ title: 'API', key: 'api', after: schema.id });
  expect(await call('add_task', { title: 'X', after: ['nope'] })).toMatchObject({ isError: true });
  expect((await call('list_tasks', { state: 'ready' })).tasks).toMatchObject([{ id: schema.id }]);

  const [claim, again] = await Promise.all([call('claim_task'), call('claim_task')]);
  expect([claim.briefing, again.task.id]).toEqual([
    '# Schema\n\n## How to report\nIn metric.',
    claim.task.id,
  ]);
  expect(await call('heartbeat_task', { task: schema.id })).toMatchObject({ status: 'recorded' });
  expect(await call('complete_task', { task: schema.id, summary: 'One table.' })).toMatchObject({
    state: 'done',
  });

  const work = async (name, input) => {
    expect((await call('claim_task')).briefing).toContain('One table.');
    return call(name, { task: 'api', ...input });
  };
  expect(await work('fail_task', { reason: 'Flaky.' })).toMatchObject({ state: 'ready' });
  expect(await work('request_review')).toMatchObject({ state: 'review' });
  await board.requestChanges('api', { feedback: 'More tests.' });
  expect(await work('block_task', { reason: 'Which port?' })).toMatchObject({ state: 'blocked' });
  await board.unblock('api');

  await call('claim_task');
  expect(await call('ask_approval', { title: 'Drop it?' })).toMatchObject({ status: 'expired' });
  expect(await call('complete_task', { task: 'api' })).toMatchObject({ status: 'blocked', isError: true });
  await call('comment_on_task', { task: 'api', text: 'Sorry.' });
  expect((await call('show_task', { task: 'api' })).task.comments.at(-1)).toMatchObject({ by: 'coder' });
  expect(await call('show_task', { task: 'nope' })).toMatchObject({ status: 'notFound' });
});

test("a key adds a task once, and never takes the place of a later plan's", async () => {
  const runtime = await openRuntime();
  const board = runtime.hr.board();
  const { call } = await connectInProcess(runtime);
  const add = async () => (await call('add_task', { title: 'Skip it', key: 'audit' })).task.id;

  expect(await add()).toBe(await add());
  await board.load({ tasks: [{ key: 'audit', title: 'Audit the change' }] });
  expect((await board.get('audit')).title).toBe('Audit the change');
});

test('no tool decides, unblocks or grants, or reaches what belongs to others', async () => {
  const desk = await openDesk();
  const board = desk.hr.board();
  await board.load({ tasks: [{ title: 'theirs' }, { title: 'stuck' }] });
  await board.claim({ worker: 'rival' });
  await board.block('stuck', { reason: 'Wait for me.' });
  const theirs = await desk.session.raise({
    title: 'Secret?',
    key: ['mcp', 'k', 'Secret?'],
    meta: { mcpSession: 'agent' },
  });
  const { client, call } = await connectInProcess(desk);
  const before = await desk.hr.lastSeq();

  expect((await client.listTools()).tools.map(({ name }) => name).join(' ')).toBe(
    'ask_approval ask_question wait_for_answer take_conch release_conch add_task list_tasks show_task ' +
      'comment_on_task claim_task heartbeat_task complete_task request_review block_task fail_task',
  );
  for (const [name, input] of [
    ['wait_for_answer', { id: theirs.id }],
    ['ask_approval', { title: 'Hi', tool: 'Bash' }],
    ['ask_approval', { title: 'Secret?', session: 'agent' }],
    ['ask_approval', { title: ' ' }],
    ['take_conch', { skip: true }],
    ['add_task', { title: 'X', workspace: { folder: '/' } }],
    ['add_task', { title: 'X', assignee: 'root' }],
    ['comment_on_task', { task: 'stuck', text: 'Go on.', by: 'ann' }],
    ['complete_task', { task: 'theirs' }],
    ['block_task', { task: 'theirs', reason: 'Mine.' }],
    ['fail_task', { task: 'stuck' }],
  ])
    expect({ name, ...(await call(name, input)) }).toMatchObject({ name, isError: true });
  expect(await call('claim_task')).toMatchObject({ status: 'empty' });
  expect(await desk.hr.lastSeq()).toBe(before);
});

test("inside a worker it has that worker's attempt, and takes no other", async () => {
  const desk = await openDesk();
  const board = desk.hr.board();
  await board.load({ tasks: [{ title: 'mine' }, { title: 'next' }] });
  const { attempt } = await board.claim({ worker: 'dispatcher' });
  const { call } = await connect(desk, NO_WAIT, {
    HANDRAISE_TASK: attempt.task.id,
    HANDRAISE_ATTEMPT: attempt.token,
  });

  const { id } = await call('ask_approval', { title: 'Ship?' });
  expect((await board.get('mine')).attempt.prompts).toEqual([id]);
  await desk.hr.prompts.approve(id);
  expect(await call('complete_task', { task: 'mine' })).toMatchObject({ state: 'done' });
  expect(await call('claim_task')).toMatchObject({ status: 'empty' });
});
