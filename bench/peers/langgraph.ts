import assert from 'node:assert/strict';
import { Annotation, Command, END, interrupt, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { callNumber, roundsPerSecond } from '../workloads/rounds.js';

const [folder, atOnce, verb] = process.argv.slice(2);

// The least that LangGraph needs, with every default kept: a node that interrupts and, to guard a call, one that makes it.
const state = Annotation.Root({
  call: Annotation<unknown>,
  approved: Annotation<unknown>,
  result: Annotation<unknown>,
});
const asking = new StateGraph(state)
  .addNode('ask', ({ call }) => ({ approved: interrupt(call) }))
  .addEdge(START, 'ask');
const builder =
  verb === 'guard'
    ? asking
        .addNode('run', () => ({ result: 'pushed' }))
        .addEdge('ask', 'run')
        .addEdge('run', END)
    : asking.addEdge('ask', END);
const graph = builder.compile({ checkpointer: SqliteSaver.fromConnString(`${folder}/checkpoints.db`) });

async function round(n: number): Promise<void> {
  const config = { configurable: { thread_id: `thread-${n}` } };
  assert.ok('__interrupt__' in (await graph.invoke({ call: callNumber(n) }, config)));
  assert.equal((await graph.invoke(new Command({ resume: true }), config)).approved, true);
}

console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
