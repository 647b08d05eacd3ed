import assert from 'node:assert/strict';
import { open } from 'handraise';
import * as z from 'zod';
import { launchChromium } from '../../scripts/browser.js';
import { serve } from '../../scripts/serve.js';
import { median } from '../report.js';
import { fillWithPastPrompts, OLDEST } from './past-prompts.js';

const [home = '', tasks, prompts, pastPrompts, url] = process.argv.slice(2);
const LOADS = 5;
const ARRIVALS = 30;
const SEARCHES = 15;

const store = url ? `${url}?namespace=dashboard` : `${home}/handraise.db`;
await fillWithPastPrompts(home, store, Number(pastPrompts));
const hr = await open({ home, store });
const session = hr.session('agent');
const raise = (n: number) =>
  session.raise({
    title: `Prompt ${n}`,
    tool: 'Bash',
    input: { command: `make target-${n}` },
    expiresIn: '1h',
  });
const add = (n: number) =>
  hr.board().add({
    title: `Task ${n}`,
    body: `Move the module number ${n} to the new client, keep its tests green, and update ${n ? 'the docs' : OLDEST}.`,
  });
await Promise.all(Array.from({ length: Number(tasks) }, (_, n) => add(n)));
await Promise.all(Array.from({ length: Number(prompts) }, (_, n) => raise(n)));

const browser = await launchChromium();
const server = await serve(home, store);

/** In the page: the time of the first frame in which the condition holds. Playwright's own waits poll too slowly. */
const timeWhen = (condition: string) => `new Promise((resolve) => {
  const look = () => (${condition} ? resolve(Date.now()) : requestAnimationFrame(look));
  requestAnimationFrame(look);
})`;

/** With an empty cache, until the list, the first item and its buttons are drawn, and then the board. */
async function load(): Promise<{ inbox: number; board: number }> {
  const page = await browser.newPage();
  const openedAt = Date.now();
  await page.goto(server.link, { waitUntil: 'commit' });
  const inboxAt = await page.evaluate<number>(timeWhen(`document.querySelector('.item .primary')`));
  const clickedAt = Date.now();
  const boardAt = await page.evaluate<number>(
    `location.hash = '#/board', ${timeWhen(`document.querySelector('.card')`)}`,
  );
  await page.close();
  return { inbox: inboxAt - openedAt, board: boardAt - clickedAt };
}

/** From opening the link to the history's first row, on a store that has never been searched or on any other. */
async function loadHistory(): Promise<number> {
  const page = await browser.newPage();
  await page.goto(server.link);
  await page.locator('.item .primary').waitFor();
  const clickedAt = Date.now();
  const shownAt = await page.evaluate<number>(
    `location.hash = '#/history', ${timeWhen(`document.querySelector('.found')`)}`,
  );
  await page.close();
  return shownAt - clickedAt;
}

const found = z.object({ items: z.array(z.object({ id: z.string() })), searched: z.number().optional() });

async function timed(path: string, query: Record<string, string> = {}) {
  const { origin, hash } = new URL(server.link);
  const headers = { Authorization: `Bearer ${hash.replace('#token=', '')}` };
  const start = performance.now();
  const response = await fetch(`${origin}/api/${path}?${new URLSearchParams(query).toString()}`, { headers });
  const body: unknown = await response.json();
  assert.ok(response.ok, JSON.stringify(body));
  return { ms: performance.now() - start, body };
}

async function repeated(times: number, measure: () => Promise<number>): Promise<number[]> {
  const values: number[] = [];
  while (values.length < times) values.push(await measure());
  return values;
}

/** A new prompt comes before each, so that each also brings the index up to date. */
const searches = (path: string, query: Record<string, string>, matches: number) =>
  repeated(SEARCHES, async () => {
    await hr.prompts.deny((await session.raise({ title: 'One more?' })).id);
    const { ms, body } = await timed(path, query);
    const { items, searched } = found.parse(body);
    assert.deepEqual([items.length, searched], [matches, undefined]);
    return ms;
  });

/** The times of small requests, one after another, for as long as `work` takes. */
async function othersDuring(work: Promise<unknown>): Promise<number[]> {
  const isOver = work.then(() => true);
  const times: number[] = [];
  do times.push((await timed('grants')).ms);
  while (!(await Promise.race([isOver, Promise.resolve(false)])));
  return times;
}

async function firstSearch() {
  const start = performance.now();
  const firstHistory = await loadHistory();
  const indexing = (async () => {
    while (found.parse((await timed('view/past')).body).searched !== undefined);
  })();
  const whileIndexing = await othersDuring(indexing);
  return { firstHistory: [firstHistory], indexing: [performance.now() - start], whileIndexing };
}

async function linkOfOldest(): Promise<number[]> {
  const [oldest] = found.parse((await timed('view/past', { words: OLDEST })).body).items;
  return repeated(LOADS, async () => (await timed('view/ended', { id: oldest?.id ?? '' })).ms);
}

/** From the call to `raise` in this process until its row is in a frame, with the list scrolled to its end. */
async function arrivals(): Promise<number[]> {
  const page = await browser.newPage();
  await page.goto(server.link);
  await page.locator('.item .primary').waitFor();
  const delays: number[] = [];
  for (let n = Number(prompts); delays.length < ARRIVALS; n++) {
    const isDrawn = timeWhen(`document.querySelector('.rows').textContent.includes('Prompt ${n}$')`);
    await page.evaluate(
      `document.querySelector('.rows').scrollTop = 1e9; void (window.drawnAt = ${isDrawn})`,
    );
    const raisedAt = Date.now();
    await raise(n);
    delays.push((await page.evaluate<number>('drawnAt')) - raisedAt);
  }
  return delays;
}

try {
  const loads = [];
  while (loads.length < LOADS) loads.push(await load());
  const series = {
    inbox: loads.map(({ inbox }) => inbox),
    board: loads.map(({ board }) => board),
    ...(await firstSearch()),
    history: await repeated(LOADS, loadHistory),
    common: await searches('view/past', { words: 'npm test' }, 50),
    oldest: await searches('view/past', { words: OLDEST.toUpperCase() }, 1),
    nothing: await searches('view/past', { words: 'order nowhere' }, 0),
    nobody: await searches('view/past', { by: 'ada', tool: 'Bash', session: 'nobody' }, 0),
    oldestTask: await searches('view/tasks', { words: OLDEST }, 1),
    link: await linkOfOldest(),
    whileSearching: await othersDuring(
      repeated(SEARCHES, async () => (await timed('view/past', { words: 'nowhere' })).ms),
    ),
    arrival: await arrivals(),
  };
  const figures = Object.entries(series).flatMap(([name, values]) => [
    [name, median(values)],
    [`longest ${name}`, Math.max(...values)],
  ]);
  console.log(JSON.stringify(Object.fromEntries(figures)));
} finally {
  await Promise.all([browser.close(), server.stop(), hr.close()]);
}
