import { setTimeout as pause } from 'node:timers/promises';
import { open } from 'handraise';
import { median } from '../report.js';
import { untilSettled } from './settle.js';

const CHAIN = 100;
const IDLE_MS = 10_000;

const [home = ''] = process.argv.slice(2);
const hr = await open({ home, store: `${home}/handraise.db` });
const board = hr.board();

// Each worker only prints the time, so the gap between two is all that lies between a parent's work and its child's.
const worker = { command: ['date', '+%s%N'], onExit: 'complete' } as const;
await board.load({
  tasks: Array.from({ length: CHAIN }, (_, n) => ({ title: `${n}`, after: n > 0 ? [`${n - 1}`] : [] })),
});
await board.work({ ...worker, drain: true });
const startsMs = (await board.list()).map(({ summary }) => Number(summary) / 1e6);
const gaps = startsMs.slice(1).map((start, n) => start - (startsMs[n] ?? NaN));

const idle = board.work(worker);
await untilSettled();
const before = process.cpuUsage();
await pause(IDLE_MS);
const { user, system } = process.cpuUsage(before);
await hr.close();
await idle;

const cpuPercent = (100 * (user + system)) / 1000 / IDLE_MS;
console.log(JSON.stringify({ medianGap: median(gaps), longestGap: Math.max(...gaps), cpuPercent }));
