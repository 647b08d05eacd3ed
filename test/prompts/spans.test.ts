import { context, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  AlwaysOffSampler,
  BasicTracerProvider,
  InMemorySpanExporter,
  ParentBasedSampler,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { expect, onTestFinished, test } from 'vitest';
import { createMachine, fromPromise } from 'xstate';
import { inState } from '../actors/processes.js';
import { DAY } from '../data/support.js';
import { errandMachine } from '../fixtures/errand.js';
import { opened, openRuntime } from '../support/runtime.js';

const SECRET = '4242-4242';
const refund = {
  title: `Refund ${SECRET}?`,
  tool: 'refund',
  input: { card: SECRET },
  key: SECRET,
  expiresIn: '7d',
};

/** Registers the real SDK, as an app does. A second call stands for another process. */
function startTracing({ hasManager = true, ...options } = {}) {
  stopTracing();
  onTestFinished(stopTracing);
  const exporter = new InMemorySpanExporter();
  const spanProcessors = [new SimpleSpanProcessor(exporter)];
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors, ...options }));
  if (hasManager) context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  const all = () => exporter.getFinishedSpans();
  return {
    all,
    names: () => all().map(({ name }) => name),
    named: (name) => all().find((span) => span.name === name),
  };
}

function stopTracing() {
  trace.disable();
  context.disable();
}

const inSpan = (name, work) =>
  trace.getTracer('app').startActiveSpan(name, (span) => Promise.resolve(work()).finally(() => span.end()));
const idOf = (span) => span.spanContext().spanId;
const parentOf = (span) => span.parentSpanContext?.spanId;
const linksOf = (span) => span.links.map((link) => link.context.spanId);
const msOf = ([seconds, nanos]) => seconds * 1000 + nanos / 1e6;

test('a call is asked in one process, approved where nothing traces, and run days later in a third', async () => {
  const first = await openRuntime();
  const asking = startTracing();
  const askedAt = first.clock.now();
  const { id } = await inSpan('chat', () => first.session.guard({ ...refund, wait: 0 }, () => {}));
  expect(asking.names()).toEqual(['handraise.ask', 'chat']);
  const ask = asking.named('handraise.ask');
  expect(parentOf(ask)).toBe(idOf(asking.named('chat')));
  await first.hr.close();

  stopTracing();
  await first.clock.advance(3 * DAY);
  await (await first.another()).hr.prompts.approve(id);
  await first.clock.advance(1000);

  const { names, named } = startTracing();
  const { session } = await first.another();
  await inSpan('resume', () => session.guard(refund, () => inSpan('payment', () => 'paid')));
  expect(names()).toEqual(['handraise.ask', 'handraise.wait', 'payment', 'handraise.run', 'resume']);
  const [rejoin, wait, run] = ['ask', 'wait', 'run'].map((name) => named(`handraise.${name}`));
  expect([rejoin, wait, run].map(linksOf)).toEqual([[idOf(ask)], [idOf(ask)], [idOf(ask)]]);
  expect([wait, run, named('payment')].map(parentOf)).toEqual([ask, named('resume'), run].map(idOf));
  expect(wait.spanContext().traceId).toBe(ask.spanContext().traceId);
  expect([msOf(wait.startTime), msOf(wait.duration)]).toEqual([askedAt, 3 * DAY]);
  expect(wait.attributes).toEqual({
    'handraise.prompt.id': id,
    'handraise.prompt.kind': 'guard',
    'handraise.prompt.state': 'approved',
    'handraise.session': 'agent',
    'handraise.tool': 'refund',
  });

  await session.guard(refund, () => 'again');
  expect(names().slice(5)).toEqual(['handraise.ask']);
});

test('no span holds an input, a title, a key, a reason or the message of an error', async () => {
  const { hr, session } = await openRuntime();
  const { all, named } = startTracing();
  const onOpen = ({ id }) => hr.prompts.approve(id, { reason: SECRET });
  await session.guard({ ...refund, onOpen }, ({ card }) => Promise.reject(new RangeError(card)));
  await session.question({ title: SECRET, onOpen: ({ id }) => hr.prompts.reply(id, SECRET) });
  expect(named('handraise.run')).toMatchObject({
    status: { code: SpanStatusCode.ERROR },
    attributes: { 'error.type': 'RangeError' },
  });
  const recorded = all().map(({ name, attributes, events, links, status }) => [
    name,
    attributes,
    events,
    links,
    status,
  ]);
  expect(recorded).toHaveLength(5);
  expect(JSON.stringify(recorded)).not.toContain(SECRET);
});

test('a wait ends with a denial or an expiry too, and what a rule allows has none', async () => {
  const { hr, session, clock } = await openRuntime({ config: { rules: [{ allow: 'read' }] } });
  const { all } = startTracing();
  await session.guard({ tool: 'read', key: null }, () => {});
  await session.guard({ ...refund, onOpen: ({ id }) => hr.prompts.deny(id) }, () => {});
  const late = await session.raise({ title: 'Go?', expiresIn: '1d' });
  await clock.advance(2 * DAY);
  await late.decision();
  await late.decision();
  const waits = all().filter(({ name }) => name === 'handraise.wait');
  expect(
    waits.map(({ attributes, duration }) => [attributes['handraise.prompt.state'], msOf(duration)]),
  ).toEqual([
    ['denied', 0],
    ['expired', DAY],
  ]);
});

test.each([
  ['pay', (hr, id) => hr.prompts.approve(id), ['ask', 'wait', 'run']],
  ['ask', (hr, id) => hr.prompts.reply(id, 'Yes'), ['ask', 'wait']],
])('a machine that invokes "%s" has its spans in one trace', async (type, answer, expected) => {
  const { hr } = await openRuntime();
  const { all, names } = startTracing();
  const errand = await hr.actors(errandMachine({ pay: () => 'paid' })).get('it', { input: { title: 'Go?' } });
  await errand.send({ type });
  await answer(hr, (await hr.inbox())[0].id);
  await inState(errand, 'over');
  expect(names()).toEqual(expected.map((name) => `handraise.${name}`));
  expect(new Set(all().map((span) => span.spanContext().traceId)).size).toBe(1);
});

test('with no context manager, links still join the spans', async () => {
  const { hr, session } = await openRuntime();
  const { all } = startTracing({ hasManager: false });
  await session.guard({ ...refund, onOpen: ({ id }) => hr.prompts.approve(id) }, () => {});
  const [ask] = all();
  expect(all().map(linksOf)).toEqual([[], [idOf(ask)], [idOf(ask)]]);
});

test('what was asked untraced is traced from its wait on, and what was not sampled stays so', async () => {
  const { hr, session } = await openRuntime();
  const untraced = await opened((onOpen) => session.ask({ title: 'Go?', onOpen }));
  startTracing({ sampler: new ParentBasedSampler({ root: new AlwaysOffSampler() }) });
  const unsampled = await opened((onOpen) => session.ask({ title: 'Stop?', onOpen }));
  const { all } = startTracing();
  for (const { id, outcome } of [untraced, unsampled]) await hr.prompts.approve(id).then(() => outcome);
  expect(all()).toMatchObject([{ attributes: { 'handraise.prompt.id': untraced.id }, links: [] }]);
});

test.for(['a consumer', 'an activity'])(
  'what %s runs is no part of the request in which its runner was started',
  async (runner) => {
    const { all, named } = startTracing();
    const config = { rules: [{ allow: 'refund' }] };
    const { hr, session } = await inSpan('first request', () => openRuntime({ config }));
    const pay = () => session.guard(refund, () => 'paid');
    const machine = createMachine({ id: 'payer', invoke: { src: fromPromise(pay) } });
    const payers = await inSpan('first request', () =>
      runner === 'a consumer' ? hr.consume('c', { session: 'news' }, pay) : hr.actors(machine),
    );
    await (runner === 'a consumer' ? hr.session('news').raise({ title: 'News' }) : payers.get('one'));
    await hr.tick();
    const ask = all().findLast(({ name }) => name === 'handraise.ask');
    expect([ask, named('handraise.run')].map(parentOf)).toEqual([undefined, idOf(ask)]);
  },
);
