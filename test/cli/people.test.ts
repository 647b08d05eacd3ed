import { renderUnicodeCompact } from 'uqr';
import { expect, test } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { shellLine } from '../../src/text/shell-line.js';
import { openRuntime } from '../support/runtime.js';
import { hasScript, openDesk } from './desk.js';

const tokenIn = (link) => link.trim().split('#token=').at(-1);

test("the link that `people add` prints signs in to the home's server, until it is replaced", async () => {
  const { session, start, handraise } = await openDesk();
  const [, url] = await start('serve', '--port', '0').says('stdout', /Dashboard: +(\S+)\/#/);
  const inbox = async ({ stdout }) =>
    (await fetch(`${url}/api/inbox`, { headers: { Authorization: `Bearer ${tokenIn(stdout)}` } })).json();

  const added = await handraise('people', 'add', 'fay', '--group', 'finance, leads');
  expect(added).toMatchObject({ code: 0, stdout: `${url}/#token=${tokenIn(added.stdout)}\n` });
  await session.raise({ title: 'Refund?', approvers: { group: 'leads' } });
  expect(await inbox(added)).toMatchObject([{ title: 'Refund?' }]);

  const replaced = await handraise('people', 'replace-token', 'FAY');
  expect(await inbox(added)).toMatchObject({ error: { code: 'unauthorized' } });
  await handraise('people', 'update', 'fay', '--no-group');
  expect(await inbox(replaced)).toEqual([]);
  await handraise('people', 'remove', 'fay');
  expect(await inbox(replaced)).toMatchObject({ error: { code: 'unauthorized' } });
});

test.runIf(hasScript)('on a terminal, the link comes with its QR code', async () => {
  const { bin, launch } = await openDesk();
  const add = shellLine([...bin, 'people', 'add', 'fay', '--public-url', 'https://me.test/hands/']);
  const { stdout } = await launch(['script', '--quiet', '--command', `stty cols 80; ${add}`, '/dev/null'])
    .ended;
  const [link] = /https:\/\/me\.test\/hands\/#token=[\w-]{43}/.exec(stdout);
  for (const row of renderUnicodeCompact(link, { border: 2 }).split('\n')) expect(stdout).toContain(row);
});

test("an agent's token is alone on stdout, and a name that is taken or unknown is refused", async () => {
  const { handraise } = await openDesk();
  const added = await handraise('people', 'add-agent', 'billing', '--session', 'billing/*');
  expect(added.stdout).toMatch(/^[\w-]{43}\n$/);
  expect((await handraise('people')).stdout).toMatch(
    /billing .*\(agent\) sessions: billing\/\*; boards: none/,
  );
  const refusals = [
    ['add', 'Billing', 'is taken'],
    ['add-agent', 'other', 'name a session or a board'],
    ['remove', 'fay', 'Nobody has the name fay'],
  ];
  for (const [verb, name, why] of refusals) {
    const { code, stdout, stderr } = await handraise('people', verb, name);
    expect([code > 0, stdout, stderr]).toEqual([true, '', expect.stringContaining(why)]);
  }
});

test('a guarded command cannot add a person', async () => {
  const { hr, bin, approved } = await openDesk();
  const run = await approved(['--', ...bin, 'people', 'add', 'mallory']);
  expect((await run.ended).stderr).toContain('Cannot add a person');
  expect(await hr.people.list()).toEqual([]);
});

test("the host answers a tenant's prompt, and a person who is named must be of that tenant", async () => {
  const { home, handraise } = await openDesk();
  const { hr } = await openRuntime({
    home,
    clock: systemClock,
    config: { prompts: { tenantSeparator: '/' } },
  });
  await hr.people.add('ann');
  const { id } = await hr.session('acme/coder').raise({ title: 'Send?' });

  expect((await handraise('approve', id, '--by', 'ann')).stderr).toContain('ann is not in the group acme');
  expect(await handraise('approve', id)).toMatchObject({ code: 0 });
});
