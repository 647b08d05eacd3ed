import { open } from 'handraise';
import { launchChromium } from '../../scripts/browser.js';
import { serve } from '../../scripts/serve.js';
import { median } from '../report.js';

const [home = '', tasks, prompts] = process.argv.slice(2);
const LOADS = 5;
const ARRIVALS = 30;

const hr = await open({ home, store: `${home}/handraise.db` });
const session = hr.session('agent');
const raise = (n: number) =>
  session.raise({
    title: `Prompt ${n}`,
    tool: 'Bash',
    input: { command: `make target-${n}` },
    expiresIn: '1h',
  });
await Promise.all(Array.from({ length: Number(tasks) }, (_, n) => hr.board().add({ title: `Task ${n}` })));
await Promise.all(Array.from({ length: Number(prompts) }, (_, n) => raise(n)));

const browser = await launchChromium();
const server = await serve(home);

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
