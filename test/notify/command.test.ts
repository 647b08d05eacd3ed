import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemMessenger } from '../../src/adapters/os/system-messenger.js';
import { shellLine } from '../../src/text/shell-line.js';
import { SECOND, sh } from '../board/support.js';
import { hasScript, openDesk } from '../cli/desk.js';
import { eventWith, history, openRuntime } from '../support/runtime.js';

const KEEP = sh('cat >> told');
const told = (home) =>
  readFileSync(join(home, 'told'), 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
const configure = (home, notify) => writeFileSync(join(home, 'config.yaml'), JSON.stringify({ notify }));
const reaches = (hr, to) => eventWith(hr, { kind: 'notification', to });

async function notifyOnce(notify, request, prepare = () => {}) {
  const runtime = await openRuntime({ config: { notify } });
  prepare(runtime.home);
  const { id } = await runtime.session.raise(request);
  await runtime.hr.notify().stop();
  return { ...runtime, id, last: (await history(runtime.hr, { kind: 'notification' })).at(-1) };
}

test('it runs in the home with its own words alone, and an agent’s text reaches only its stdin', async () => {
  const title = '$(touch oops); `touch oops`\n"--help';
  const { home, id } = await notifyOnce(['./tell', '$HOME; *'], { title, input: { a: 1 } }, (folder) =>
    writeFileSync(join(folder, 'tell'), '#!/bin/sh\nprintf "[%s]" "$@" > args; cat > told', { mode: 0o755 }),
  );

  expect(readFileSync(join(home, 'args'), 'utf8')).toBe('[$HOME; *]');
  expect(told(home)).toMatchObject([{ id, title, input: { a: 1 }, link: null, omitted: [] }]);
  expect(existsSync(join(home, 'oops'))).toBe(false);
});

test('a large input is left out whole, and named', async () => {
  const { home } = await notifyOnce(KEEP, { title: '\x01'.repeat(4096), input: 'x'.repeat(40_000) });
  const [{ input, omitted, title }] = told(home);
  expect([input, omitted, title.length]).toEqual([undefined, ['input'], 4096]);
});

test('one that never reads its input, and prints a lot, has still succeeded', async () => {
  const { home } = await openRuntime();
  const noisy = sh('head -c 300000 /dev/zero; head -c 300000 /dev/zero >&2');
  const run = systemMessenger({ home }).run(noisy, 'x'.repeat(1_000_000), new AbortController().signal);
  await expect(run).resolves.toBeUndefined();
});

test.each([
  [sh('echo Bad hook >&2; exit 3'), 'The notify command exited with 3.', 'exited with 3. Bad hook'],
  [['./missing'], 'There is no program "./missing".', 'no program "./missing"'],
])(
  'the failure of %j is reported, and its stderr stays out of the journal',
  async (notify, reason, warning) => {
    const { last, warnings } = await notifyOnce(notify, { title: 'Deploy?' });
    expect(last).toMatchObject({ to: 'backingOff', reason });
    expect(warnings[0].message).toContain(warning);
  },
);

test('one that hangs is killed at the time limit, with what it started', async () => {
  const { hr, session, clock, home } = await openRuntime({
    config: { notify: sh('sleep 600 > pipe & wait') },
  });
  execFileSync('mkfifo', [join(home, 'pipe')]);
  const pipe = createReadStream(join(home, 'pipe')).resume();
  const [opened, writerGone] = [once(pipe, 'open'), once(pipe, 'end')];
  await session.raise({ title: 'Deploy?' });
  hr.notify();
  await opened;

  await clock.advance(30 * SECOND);

  await writerGone;
  expect(await reaches(hr, 'backingOff')).toMatchObject({ reason: 'It did not end within 30s.' });
});

test('the commands that answer never name a store by a URL, which may hold a password', () => {
  const messenger = systemMessenger({ home: '/h', store: 'postgres://ann:secret@db/x' });
  expect(messenger.commandFor(['deny', 'id']).slice(-4)).toEqual(['deny', 'id', '--home', '/h']);
});

test('`work --drain` tells of its last review before it leaves, with a command that accepts it', async () => {
  const { hr, home, handraise } = await openDesk();
  configure(home, KEEP);
  const { id } = await hr.board('night shift').add({ title: 'First' });

  await handraise('work', '--board', 'night shift', '--drain', '--', 'true');

  const [{ state, commands }, ...others] = told(home);
  expect([state, others]).toEqual(['review', []]);
  await handraise(...commands.accept.slice(commands.accept.indexOf('task')));
  expect(await hr.board('night shift').get(id)).toMatchObject({ state: 'done' });
});

test('what a killed `serve` was sending is taken over, and its link had no token', async () => {
  const { hr, session, home, start } = await openDesk();
  configure(home, sh('cat >> told; kill -KILL $PPID'));
  const { id } = await session.raise({ title: 'Deploy?' });
  const serve = await start('serve', '--port', '0', '--public-url', 'https://laptop.example/hr').ended;
  expect(serve).toMatchObject({ code: null, stderr: '' });

  const successor = await openRuntime({ home, config: { notify: KEEP } });
  successor.clock.step(Date.now() - successor.clock.now());
  successor.hr.notify();
  expect(await reaches(hr, 'backingOff')).toMatchObject({ event: 'ownerProbed' });
  await successor.clock.advance(10 * SECOND);
  await reaches(hr, 'sent');

  expect(told(home).map(({ link }) => link)).toEqual([`https://laptop.example/hr/#/inbox/${id}`, null]);
});

test.runIf(hasScript)('a live `inbox` sends too', async () => {
  const { hr, session, home, bin, launch } = await openDesk();
  configure(home, KEEP);
  const terminal = launch(['script', '--quiet', '--command', shellLine([...bin, 'inbox']), '/dev/null']);
  await session.raise({ title: 'Deploy?' });

  await reaches(hr, 'sent');
  terminal.child.stdin.write('q');

  await terminal.ended;
  expect(told(home)).toMatchObject([{ title: 'Deploy?' }]);
});
