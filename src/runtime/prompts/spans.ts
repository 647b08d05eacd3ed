import type { Attributes, Span } from '@opentelemetry/api';
import { currentTracer, parseTraceparent, traceparentOf } from '../../base/tracer.js';
import { isReservedName } from '../../machines/prompt/decisions.js';
import { topStateOf } from '../engine/actor-kind.js';
import type { Transaction } from '../engine/transaction.js';
import type { StoredPrompt } from './prompt-kind.js';
import type { PreparedRequest } from './request.js';

// A prompt keeps the id of the span that raised it, and every later span links to that one.
// Titles, reasons and the messages of errors may quote an input, so no span has any.

/** `SpanStatusCode.ERROR`, whose enum only the package itself has. */
const ERROR = 2;

function attributesOf({ id, snapshot }: StoredPrompt): Attributes {
  const { kind, session, tool } = snapshot.context.request;
  return {
    'handraise.prompt.id': id,
    'handraise.prompt.kind': kind,
    'handraise.session': session,
    'handraise.tool': tool,
  };
}

const firstAskOf = ({ snapshot }: StoredPrompt) => parseTraceparent(snapshot.context.request.traceparent);

const linksTo = (prompt: StoredPrompt) =>
  [firstAskOf(prompt)].flatMap((context) => (context ? { context } : []));

function markFailed(span: Span, error: unknown): void {
  span.setAttribute('error.type', error instanceof Error ? error.name : '_OTHER').setStatus({ code: ERROR });
}

/** The span of storing a request, or of finding its prompt. Within `tx`, it counts only once that has committed. */
export function traceAsk<Raised extends { prompt: StoredPrompt; joined: boolean } | undefined>(
  request: PreparedRequest,
  raise: (request: PreparedRequest) => Promise<Raised>,
  tx?: Transaction,
): Promise<Raised> {
  // A commit serves many callers, so whichever span is active in it is no parent.
  const span = currentTracer()?.startSpan('handraise.ask', { root: tx !== undefined });
  if (!span) return raise(request);
  const end = () => (tx ? tx.afterCommit(() => span.end()) : span.end());
  return raise({ ...request, stored: { ...request.stored, traceparent: traceparentOf(span) } }).then(
    (raised) => {
      if (raised) {
        const { prompt, joined } = raised;
        const state = topStateOf(prompt.row.state);
        span.setAttributes({
          ...attributesOf(prompt),
          'handraise.prompt.state': state,
          'handraise.replayed': joined,
        });
        if (joined) span.addLinks(linksTo(prompt));
      }
      end();
      return raised;
    },
    (error: unknown) => {
      markFailed(span, error);
      end();
      throw error;
    },
  );
}

/** For an asker that learns how its prompt has ended. The wait of a call that was claimed went with that claim. */
export function traceOutcome(prompt: StoredPrompt, now: number): void {
  const { context } = prompt.snapshot;
  if (context.runner || context.timesUnknown) return;
  const ending = context.decision ?? context.decisions?.find(({ type }) => type === 'expire');
  traceWait(prompt, topStateOf(prompt.row.state), ending?.at ?? now);
}

/** For the winner of a claim. */
export function traceClaim(claimed: StoredPrompt): void {
  const { decision, reruns } = claimed.snapshot.context;
  if (decision && !reruns) traceWait(claimed, 'approved', decision.at);
}

/**
 * No process need live through a wait, so its span is made afterwards, from the stored times. That falls to whoever
 * acts on the answer: the process that gave it may be the command line, which has no tracer.
 */
function traceWait(prompt: StoredPrompt, state: string, endedAt: number): void {
  const tracer = currentTracer();
  const { context } = prompt.snapshot;
  if (!tracer || (context.decision && isReservedName(context.decision.by))) return;
  const attributes = { ...attributesOf(prompt), 'handraise.prompt.state': state };
  const options = { attributes, links: linksTo(prompt), startTime: new Date(context.raisedAt) };
  const ask = firstAskOf(prompt);
  tracer.startSpan('handraise.wait', { ...options, root: !ask }, ask).end(new Date(endedAt));
}

/** The span of a guarded function. It belongs to its caller's trace, or if there is none, to the asker's. */
export function traceRun<Value>(claimed: StoredPrompt, run: () => Value): Value | Promise<Awaited<Value>> {
  const tracer = currentTracer();
  if (!tracer) return run();
  const options = { attributes: attributesOf(claimed), links: linksTo(claimed) };
  const span = tracer.startSpan(
    'handraise.run',
    options,
    tracer.hasActiveSpan ? undefined : firstAskOf(claimed),
  );
  return tracer.within(span, async (): Promise<Awaited<Value>> => {
    try {
      return await run();
    } catch (error) {
      markFailed(span, error);
      throw error;
    } finally {
      span.end();
    }
  });
}
