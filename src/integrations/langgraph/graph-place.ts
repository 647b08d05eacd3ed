import { hash } from 'node:crypto';
import { ensureConfig } from '@langchain/core/runnables';
import * as z from 'zod';
import { toJsonText } from '../../internal.js';

/** Only `configurable` reaches a call that is made inside a tool or another runnable. */
const taskConfig = z.object({
  configurable: z.object({
    // It is new in each step, and the same when the step is resumed or retried.
    checkpoint_ns: z.string(),
    thread_id: z.unknown().optional(),
    // What `interrupt` itself looks for.
    __pregel_checkpointer: z.unknown().optional(),
    // A new object each time that the task is run or resumed.
    __pregel_scratchpad: z.instanceof(Object),
    // The guarded call that this one is made in.
    __handraise_within: z.string().optional(),
  }),
});

/**
 * Places a call in its graph: the task, and how many equal calls its node has made since it started. So a
 * loop in a node makes new calls, and a node that starts over makes the same ones. Outside a graph, gives nothing.
 */
export function placeInGraph(config: unknown, call: [tool: string, id: string | undefined, input: unknown]) {
  // A caller's own `configurable` hides the node's.
  const task = (taskConfig.safeParse(config).data ?? taskConfig.safeParse(ensureConfig()).data)?.configurable;
  if (!task) return undefined;
  const { __handraise_within: within, __pregel_scratchpad: scratchpad } = task;
  const calls = callsSinceStart(scratchpad);
  const [tool, id, input] = call;
  const name = JSON.stringify([within, tool, id, digestOfInput(input)]);
  const repeats = calls.get(name) ?? 0;
  calls.set(name, repeats + 1);
  const key = [task.checkpoint_ns, ...(within === undefined ? [] : [within]), repeats];
  return {
    key,
    canResume: task.thread_id !== undefined && Boolean(task.__pregel_checkpointer),
    /** For the config of this call's tool. A replay skips the calls that it makes, so they are counted apart. */
    inside: () => ({ __handraise_within: hash('sha256', JSON.stringify([key, name]), 'base64url') }),
  };
}

/** Two calls are equal if the store would take them for one. It refuses an input that has no digest, and says why. */
function digestOfInput(input: unknown): string | undefined {
  try {
    return toJsonText(input, 'input').digest;
  } catch {
    return undefined;
  }
}

const callsByScratchpad = new WeakMap<object, Map<string, number>>();

/** A retry policy keeps the scratchpad. That it winds back the count of interrupts is the one sign of a new start. */
function callsSinceStart(scratchpad: object): Map<string, number> {
  const known = callsByScratchpad.get(scratchpad);
  if (known) return known;
  const calls = new Map<string, number>();
  callsByScratchpad.set(scratchpad, calls);
  let interruptCounter: unknown = Reflect.get(scratchpad, 'interruptCounter');
  Object.defineProperty(scratchpad, 'interruptCounter', {
    get: () => interruptCounter,
    set(count: unknown) {
      interruptCounter = count;
      if (count === -1) calls.clear();
    },
  });
  return calls;
}
