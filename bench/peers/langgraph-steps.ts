import assert from 'node:assert/strict';
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { roundsPerSecond } from '../workloads/rounds.js';

const [folder, atOnce] = process.argv.slice(2);

// As shipped, the saver does not sync its commits, and a step does not wait for the checkpoint before it.
const checkpointer = SqliteSaver.fromConnString(`${folder}/checkpoints.db`);
checkpointer.db.pragma('synchronous=FULL');
const durability = 'sync';

const addOne = async ({ count }: { count: number }) => ({ count: count + 1 });
const graph = new StateGraph(Annotation.Root({ count: Annotation<number> }))
  .addSequence({ first: addOne, second: addOne, third: addOne })
  .addEdge(START, 'first')
  .addEdge('third', END)
  .compile({ checkpointer });

async function round(n: number): Promise<void> {
  const { count } = await graph.invoke({ count: n }, { configurable: { thread_id: `run-${n}` }, durability });
  assert.equal(count, n + 3);
}

const perSecond = await roundsPerSecond(round, Number(atOnce));
assert.equal(checkpointer.db.pragma('synchronous', { simple: true }), 2);
assert.equal(checkpointer.db.pragma('journal_mode', { simple: true }), 'wal');
console.log(JSON.stringify({ perSecond }));
