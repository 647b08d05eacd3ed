import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { setScene } from '../../scripts/screenshot/scene.js';
import { open } from '../../src/index.js';
import { Handraise } from '../../src/internal.js';
import { errandMachine } from '../fixtures/errand.js';
import { ask, ITEMS } from '../support/inbox-items.js';
import { startDispatcher } from './board-support.js';
import { decideSome } from './history.js';

/** Puts something on every screen of a `dashboard()`. Gives the ids of the inbox's items by title, and some others. */
export async function fillStore({ hr, home }, repository) {
  await setScene(hr);
  await ask(hr, { title: 'Which branch?' });
  await ITEMS.unknown(hr, 'Migrate the users');
  const refund = { title: 'Refund order 18', tool: 'refund', input: { sum: 900 } };
  const voted = await hr.session('billing').raise({ ...refund, approvers: { group: 'finance', count: 2 } });
  await hr.prompts.approve(voted.id, { by: 'eve', groups: ['finance'], reason: 'Checked the invoice.' });
  const tests = { title: 'Run the tests', tool: 'Bash', input: { command: 'npm test' } };
  await hr.prompts.approve((await hr.session('release').raise(tests)).id, { remember: 'always' });
  await hr.conch().acquire('narrator');
  await hr.conch().enqueue('critic');

  const past = await decideSome(hr);
  const running = await workOnBoard(hr.board('shop'), home, repository);
  await connectAgents(hr);
  await getStuck(home);
  const items = Object.fromEntries((await hr.inbox()).map(({ title, id }) => [title, id]));
  return { items, past, running };
}

/** One task is done and not merged, one is in review, and one runs. */
async function workOnBoard(board, home, repository) {
  const workspace = { worktree: repository };
  await board.add({ key: 'schema', title: 'Add the carts table', workspace });
  await board.add({
    key: 'api',
    title: 'Serve /cart',
    after: 'schema',
    review: true,
    check: 'echo 3 passed',
    workspace,
  });
  await board.add({ title: 'Document the cart', after: 'api' });
  async function handler(attempt, { cwd }) {
    writeFileSync(join(cwd, `${attempt.task.key}.ts`), 'export const cart = [];\n');
    await attempt.record({ usage: { inputTokens: 12_000, costUsd: 0.42 } });
  }
  await board.work({ handler, drain: true });
  const body = `run: echo Read $((6 * 7)) carts; while [ -d '${home}' ]; do sleep 1; done`;
  const { id } = await board.add({ title: 'Import the carts', body });
  startDispatcher({ home }, '--board', board.name);
  return id;
}

async function connectAgents(hr) {
  const sessions = Handraise.agentSessionsOf(hr);
  const where = {
    conversation: 'a',
    pid: process.pid,
    project: '/srv/shop',
    repository: '/srv/shop',
    branch: 'cart',
  };
  await sessions.report(
    { agent: 'codex', ...where },
    { type: 'turnEnded', lastWords: 'I mended four links.' },
  );
  const wait = { id: '1', for: 'permission', prompt: (await hr.inbox())[0].id };
  await sessions.report({ agent: 'claude', ...where }, { type: 'waitBegan', wait });
}

async function getStuck(home) {
  const program = await open({ home, onWarning: () => {} });
  onTestFinished(() => program.close());
  const machine = errandMachine({
    fetch: () => new Promise(() => {}),
    count() {
      throw new Error('The abacus is missing a bead.');
    },
  });
  const errand = await program.actors(machine).get('17', { input: { title: 'Post' } });
  for (const type of ['delegate', 'hurry']) await errand.send({ type });
}
