import { assign, setup, type AnyStateMachine } from 'xstate';
import * as z from 'zod';
import { digestOf } from '../../../base/json-text.js';
import { checkSize, limits } from '../../../base/limits.js';
import type { ActorKind } from '../../engine/actor-kind.js';
import type { ActorReader } from '../../engine/actor-reader.js';
import type { Transaction } from '../../engine/transaction.js';
import { configJson } from './chart-json.js';

const contextSchema = z.object({ version: z.int(), digest: z.string() });
type Edition = z.output<typeof contextSchema>;

const types: { context?: Edition; events?: { type: 'describe'; edition: Edition } } = {};

/** The drawing of a user's machine, kept so that a process without its code can show its actors. */
const chartMachine = setup({
  types,
  guards: { isNoOlder: ({ context, event }) => event.edition.version >= context.version },
  actions: { keepEdition: assign(({ event }) => event.edition) },
}).createMachine({
  id: 'handraise-chart',
  context: { version: 0, digest: '' },
  initial: 'described',
  states: { described: { on: { describe: { guard: 'isNoOlder', actions: 'keepEdition' } } } },
});

/** @internal */
export const chartKind: ActorKind<typeof chartMachine> = {
  machine: chartMachine,
  version: 1,
  checkContext: (context) => contextSchema.parse(context),
  index: () => ({}),
  annotate: () => ({ detail: {} }),
};

interface Drawing {
  config: string;
  edition: Edition;
}

/** @internal */
export function editionOf({ machine, version }: { machine: AnyStateMachine; version: number }): Drawing {
  const config = checkSize(configJson(machine), limits.payloadBytes, 'a chart');
  return { config, edition: { version, digest: digestOf(config) } };
}

/** @internal It changes nothing if the store has that drawing already, or a later version's. */
export async function storeChart(tx: Transaction, kind: string, { config, edition }: Drawing): Promise<void> {
  const known = await tx.get(chartKind, kind);
  const event = { type: 'describe', edition } as const;
  await (known
    ? tx.send(known, event, { config })
    : tx.create(chartKind, { id: kind, input: undefined, payloads: { config } }, event));
}

export type ChartConfig = AnyStateMachine['config'];

/** @internal */
export async function readChart(reader: ActorReader, kind: string): Promise<ChartConfig | undefined> {
  const chart = await reader.get(chartKind, kind);
  return chart && reader.json<ChartConfig>(chart, 'config');
}
