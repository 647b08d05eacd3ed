const began = performance.now();
const [, { SqliteSaver }] = await Promise.all([
  import('@langchain/langgraph'),
  import('@langchain/langgraph-checkpoint-sqlite'),
]);
// The saver sets itself up at its first use.
await SqliteSaver.fromConnString(`${process.argv[2]}/checkpoints.db`).getTuple({
  configurable: { thread_id: 'thread' },
});
console.log(JSON.stringify({ ms: performance.now() - began }));
