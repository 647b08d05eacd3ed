import assert from 'node:assert/strict';
import { open, type Conch } from 'handraise';

// The cost of a turn while the line keeps its length: whoever has spoken joins it again at the back.

const WARM_UP_TURNS = 300;
const TURNS = 1000;

const [home = '', waitingAs = '', count] = process.argv.slice(2);
const parties = Number(count);
const sessions = Array.from({ length: parties }, (_, index) => `agent-${index}`);
const hr = await open({ home, store: `${home}/handraise.db` });

let turns = 0;
let start = { at: 0, cpu: process.cpuUsage() };
const figures = { ms: NaN, cpuMs: NaN };
const isOver = () => turns >= WARM_UP_TURNS + TURNS;

function speak(): void {
  turns++;
  if (turns === WARM_UP_TURNS) start = { at: performance.now(), cpu: process.cpuUsage() };
  if (turns !== WARM_UP_TURNS + TURNS) return;
  const { user, system } = process.cpuUsage(start.cpu);
  figures.ms = (performance.now() - start.at) / TURNS;
  figures.cpuMs = (user + system) / 1000 / TURNS;
}

async function callers(conch: Conch): Promise<void> {
  const takeTurns = async (session: string) => {
    while (!isOver()) assert.equal((await conch.withTurn(session, speak)).status, 'finished');
  };
  await Promise.all(sessions.map(takeTurns));
}

async function tickets(conch: Conch): Promise<void> {
  const enqueue = async (session: string) => ({ session, ...(await conch.enqueue(session)) });
  const line = await Promise.all(sessions.map(enqueue));
  for (const { session, ticket } of line) {
    if (isOver()) return;
    assert.equal((await conch.withTurn(session, speak, { ticket })).status, 'finished');
    line.push(await enqueue(session));
  }
}

await (waitingAs === 'tickets' ? tickets : callers)(hr.conch());
await hr.close();
console.log(JSON.stringify(figures));
