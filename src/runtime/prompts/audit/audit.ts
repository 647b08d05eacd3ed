// The journal orders what happened to all prompts, and each prompt's own record fills in its decisions.
import { statesTagged } from '../../engine/actor-kind.js';
import type { Engine } from '../../engine/engine.js';
import { toEvent, type JournalEvent } from '../../engine/events.js';
import { promptKind, type StoredPrompt } from '../prompt-kind.js';
import { stateOf, viewDecisions } from '../prompt-view.js';
import { currentPrompts } from '../prompts.js';
import { inputWith, viewResult } from '../whole-prompt.js';
import { decisionsAddedBy, happeningOf, type AuditEntry, type Happening } from './audit-entry.js';
import { readAuditFilter, type AuditFilter } from './audit-filter.js';

/** Read side by side, for a server's sake. Each may bring an input of 8 MiB. */
const EVENTS_AT_ONCE = 32;

/** A rule can still overrule an approval, but nothing is decided after these. */
const LAST_STATES = new Set(
  statesTagged(promptKind.machine, 'finished').filter((state) => !state.startsWith('approved')),
);

interface Step {
  event: JournalEvent;
  /** How many decisions its prompt had before it. */
  decidedBefore: number;
}

type Tests = ReturnType<typeof readAuditFilter>;

/** @internal */
export async function* audit(engine: Engine, filter: AuditFilter): AsyncGenerator<AuditEntry> {
  const tests = readAuditFilter(filter, engine.clock.now());
  // So that a call whose runner has died, and whatever has expired, is on the record.
  await currentPrompts(engine);

  const steps: Step[] = [];
  const tell = async () => {
    const told = steps
      .splice(0)
      .map((step) => entriesOf(engine, step, tests).catch((error: unknown) => skip(error, step) ?? []));
    return (await Promise.all(told)).flat();
  };
  const damaged = new Set<string>();
  const skip = (error: unknown, { event: { id } }: Step) =>
    damaged.has(id) ? undefined : (damaged.add(id), engine.stored.skipIfDamaged(error));

  for await (const step of stepsIn(engine, tests))
    if (steps.push(step) === EVENTS_AT_ONCE) yield* await tell();
  yield* await tell();
}

async function* stepsIn(engine: Engine, { id, takesRow }: Tests): AsyncGenerator<Step> {
  const kind = promptKind.machine.id;
  const decided = new Map<string, number>();
  for await (const row of id === undefined ? engine.journal(0) : engine.history({ kind, id }, 0)) {
    if (row.kind !== kind) continue;
    const event = toEvent(row, engine);
    const decidedBefore = decided.get(row.id) ?? 0;
    if (LAST_STATES.has(row.to)) decided.delete(row.id);
    else decided.set(row.id, decidedBefore + decisionsAddedBy(event));
    if (takesRow(row)) yield { event, decidedBefore };
  }
}

async function entriesOf(
  engine: Engine,
  { event, decidedBefore }: Step,
  tests: Tests,
): Promise<AuditEntry[]> {
  const [happening, added] = [happeningOf(event), decisionsAddedBy(event)];
  if (added === 0 && !(happening && tests.takesEntry(happening))) return [];
  const prompt = await engine.stored.get(promptKind, event.id);
  if (!prompt || !tests.takesTool(prompt.snapshot.context.request.tool)) return [];

  const { context } = prompt.snapshot;
  const { session, tool, title } = context.request;
  const decisions = (added === 0 ? [] : viewDecisions(context))
    .slice(decidedBefore, decidedBefore + added)
    .map((decision): Happening => (decision.edited ? { ...decision, approvers: event.approvers } : decision));
  const happenings = (happening ? [happening, ...decisions] : decisions).filter(tests.takesEntry);
  return Promise.all(
    happenings.map(async ({ at, type, ...rest }) => ({
      at,
      type,
      id: prompt.id,
      session,
      tool,
      title,
      state: stateOf(prompt),
      ...rest,
      ...(await payloadsOf(engine, prompt, { at, type, ...rest })),
    })),
  );
}

async function payloadsOf(
  { stored }: Engine,
  prompt: StoredPrompt,
  { type, edited, inputDigest }: Happening,
): Promise<Pick<AuditEntry, 'input' | 'result'>> {
  if (type === 'succeed' || type === 'fail') return { result: await viewResult(stored, prompt) };
  const bringsInput = (type === 'ask' || edited) && inputDigest !== undefined;
  return bringsInput ? { input: await inputWith(stored, prompt, inputDigest) } : {};
}
