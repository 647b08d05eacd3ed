import assert from 'node:assert/strict';
import { Annotation, Command, END, interrupt, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { callNumber, roundsPerSecond } from '../workloads/rounds.js';

const [folder, atOnce] = process.argv.slice(2);

// The least that LangGraph needs for an approval: one node that interrupts, with every default kept.
const graph = new StateGraph(Annotation.Root({ call: Annotation<unknown>, approved: Annotation<unknown> }))
  .addNode('ask', ({ call }) => ({ approved: interrupt(call) }))
  .addEdge(START, 'ask')
  .addEdge('ask', END)
  .compile({ checkpointer: SqliteSaver.fromConnString(`${folder}/checkpoints.db`) });

async function round(n: number): Promise<void> {
  const config = { configurable: { thread_id: `thread-${n}` } };
  assert.ok('__interrupt__' in (await graph.invoke({ call: callNumber(n) }, config)));
  assert.equal((await graph.invoke(new Command({ resume: true }), config)).approved, true);
}

console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
