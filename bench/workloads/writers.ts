import { startChild } from './child.js';

const [home = '', atOnce = '', ...stores] = process.argv.slice(2);

const writers = await Promise.all(
  stores.map((store) => startChild(new URL('writer.ts', import.meta.url), [home, atOnce, store])),
);
// Only now, so that they all run over the same seconds.
const results = await Promise.all(
  writers.map((writer, index) => {
    writer.send(index);
    return writer.reply<{ perSecond: number; longestMs: number }>();
  }),
);
for (const writer of writers) writer.stop();

const perSecond = results.reduce((sum, result) => sum + result.perSecond, 0);
console.log(JSON.stringify({ perSecond, longestMs: Math.max(...results.map(({ longestMs }) => longestMs)) }));
