import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';

const taskConfig = z.object({
  configurable: z.object({
    // It is new in each step, and the same when the step is resumed or retried.
    checkpoint_ns: z.string(),
    thread_id: z.unknown().optional(),
    // What `interrupt` itself looks for.
    __pregel_checkpointer: z.unknown().optional(),
  }),
  // A new object each time that the node starts.
  executionInfo: z.instanceof(Object).optional(),
});

const callsByStart = new WeakMap<object, unknown[]>();

/**
 * Places a call in its graph: the task, and how many equal calls its node has made since it started. So a
 * loop in a node makes new calls, and a node that starts over makes the same ones. Outside a graph, gives nothing.
 */
export function placeInGraph(config: unknown, call: unknown) {
  const task = taskConfig.safeParse(config).data;
  if (!task) return undefined;
  const { configurable, executionInfo: start = {} } = task;
  const earlier = callsByStart.get(start) ?? [];
  callsByStart.set(start, [...earlier, call]);
  return {
    key: [configurable.checkpoint_ns, earlier.filter((each) => isDeepStrictEqual(each, call)).length],
    canResume: configurable.thread_id !== undefined && Boolean(configurable.__pregel_checkpointer),
  };
}
