import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { eventWith } from '../support/runtime.js';
import { openDesk } from './desk.js';

const sh = (script) => ['--', 'sh', '-c', script];

/** A desk at which alice has the floor. */
async function openBusyDesk(name = 'default') {
  const desk = await openDesk();
  const conch = desk.hr.conch(name);
  const { turn } = await conch.acquire('alice');
  return { ...desk, conch, turn };
}

describe('status', () => {
  test('is the default verb, and shows the holder and the queue', async () => {
    const { conch, turn, handraise } = await openBusyDesk();
    await turn.markAwaitingHuman({ expiresIn: '1h' });
    const { ticket } = await conch.enqueue('bob\x1b[2J');

    const [text, json] = await Promise.all([handraise('conch'), handraise('conch', 'status', '--json')]);

    expect(text.stdout.split('\n')).toEqual([
      expect.stringMatching(/^default {2}awaitingHuman {2}turn 1, began \w+ ago, deadline \S+Z$/),
      expect.stringMatching(`^alice \\(pid ${process.pid}\\) awaits a human, \\w+ left\\.$`),
      '',
      expect.stringMatching(/^# +TICKET +KIND +PID +WAITED +SESSION$/),
      expect.stringMatching(`^1 +${ticket} +ticket +- +\\w+ +bob\\\\x1b\\[2J$`),
      '',
    ]);
    expect(JSON.parse(json.stdout)).toEqual(await conch.status());
  });

  test('--conch picks another conch, before or after the verb', async () => {
    const { handraise } = await openBusyDesk('phone');

    const [plain, ...picked] = await Promise.all([
      handraise('conch'),
      handraise('conch', '--conch', 'phone'),
      handraise('conch', 'status', '--conch', 'phone'),
    ]);

    expect(plain.stdout).toBe('default  idle\nNobody has the floor.\n');
    for (const { stdout } of picked) expect(stdout).toMatch(/^phone {2}active.*\nalice/);
  });
});

describe('run', () => {
  test('says whom it waits for and why, then runs and passes on the exit code', async () => {
    const { conch, turn, start } = await openBusyDesk();
    const run = start('conch', 'run', ...sh('echo spoken; exit 3'));
    await run.says(
      'stderr',
      /Queued for the conch "default", next in line: alice \(pid \d+\) has the floor\./,
    );
    await turn.markAwaitingHuman();
    await run.says('stderr', /alice \(pid \d+\) awaits a human/);

    await turn.release();
    await turn.resolveAwaitingHuman();

    expect(await run.ended).toMatchObject({ code: 3, stdout: 'spoken\n' });
    expect(await conch.status()).toEqual({ state: 'idle', holder: null, queue: [] });
  });

  test('on a free conch it says nothing, and with --json the result is alone on stdout', async () => {
    const { handraise } = await openDesk();

    expect(await handraise('conch', 'run', '--json', 'echo', '--skip')).toEqual({
      code: 0,
      stdout: '{"status":"finished","value":{"exitCode":0}}\n',
      stderr: '--skip\n',
    });
  });

  test('a wait that runs out gives 124, names the holder and runs nothing', async () => {
    const { folder, handraise } = await openBusyDesk();

    const { code, stderr } = await handraise('conch', 'run', '--wait', '0s', '--', 'touch', 'ran');

    expect(code).toBe(124);
    expect(stderr).toContain(`Timed out, and nothing ran. alice (pid ${process.pid}) has the floor.`);
    expect(existsSync(join(folder, 'ran'))).toBe(false);
  });

  test('Ctrl-C in the queue gives 130 and gives up the place', async () => {
    const { hr, start } = await openBusyDesk();
    const run = start('conch', 'run', '--session', 'bob', '--', 'echo', 'spoken');
    await run.says('stderr', /Queued/);

    run.signalJob('SIGINT');

    expect(await run.ended).toMatchObject({ code: 130, stdout: '' });
    expect(await eventWith(hr, { event: 'leave' })).toMatchObject({ by: 'bob', holder: 'alice' });
  });

  test('--skip speaks over a holder, but not over a question', async () => {
    const { turn, start, handraise } = await openBusyDesk();
    const skipper = start('conch', 'run', '--skip', ...sh('echo spoken; exec cat'));
    await skipper.says('stdout', /spoken/);

    await turn.markAwaitingHuman();

    expect(await skipper.ended).toMatchObject({
      code: 143,
      stderr: expect.stringContaining('Another session has begun to await a human. Ending the command.'),
    });
    expect(await handraise('conch', 'run', '--skip', '--wait', '0s', '--', 'echo', 'spoken')).toMatchObject({
      code: 124,
      stdout: '',
    });
  });

  test('a signal is passed on, and the turn lasts until the command has ended', async () => {
    const { hr, start } = await openDesk();
    const program = `process.on('SIGTERM', () => console.log('finishing'));
      process.stdin.on('end', () => process.exit(9)).resume(); console.log('speaking')`;
    const run = start('conch', 'run', '--session', 'bob', '--', process.execPath, '-e', program);
    await run.says('stdout', /speaking/);

    run.child.kill('SIGTERM');
    await run.says('stdout', /finishing/);

    expect(await hr.conch().status()).toMatchObject({ state: 'active', holder: { session: 'bob' } });
    run.child.stdin.end();
    expect((await run.ended).code).toBe(9);
    expect(await hr.conch().status()).toMatchObject({ state: 'idle' });
  });

  test.for([
    ['is ended', '', 143],
    ['is killed if it will not end', 'trap "" TERM;', 137],
  ])('a command whose turn is lost %s', async ([, preamble, code]) => {
    const { hr, start } = await openDesk();
    const run = start('conch', 'run', ...sh(`${preamble} echo speaking; exec cat`));
    await run.says('stdout', /speaking/);

    await hr.conch().bump({ by: 'ann' });

    expect(await run.ended).toMatchObject({
      code,
      stderr: 'handraise: The turn was bumped by ann. Ending the command.\n',
    });
  });

  test('after kill -9, the turn lasts as long as the command', async () => {
    const { hr, start } = await openDesk();
    const run = start('conch', 'run', '--session', 'bob', ...sh('echo $$; exec sleep 1000'));
    const [pid] = await run.says('stdout', /\d+(?=\n)/);

    run.child.kill('SIGKILL');
    await new Promise((resolve) => run.child.once('exit', resolve));

    expect(await hr.conch().status()).toMatchObject({ state: 'active', holder: { session: 'bob' } });
    process.kill(Number(pid), 'SIGKILL');
    expect(await hr.conch().acquire('carol')).toMatchObject({ status: 'acquired', turn: { token: 2 } });
  });

  test('a command inside the turn finds the home and shares the turn', async () => {
    const { hr, bin, home, launch } = await openDesk();
    const inner = [...bin, 'conch', 'run', '--', ...bin, 'ask', 'Go on?', '--conch', 'default'];
    const outer = [...bin, 'conch', 'run', '--home', home, '--session', 'bob', '--'];
    const run = launch([...outer, ...inner], { HANDRAISE_HOME: '' });
    const id = await run.promptId();

    expect(await hr.conch().status()).toMatchObject({ holder: { session: 'bob', turn: 1, prompts: [id] } });
    await hr.prompts.approve(id);
    expect((await run.ended).code).toBe(0);
  });

  test('a missing program gives 127', async () => {
    const { handraise } = await openDesk();

    expect(await handraise('conch', 'run', '--', 'no-such-program')).toMatchObject({
      code: 127,
      stderr: 'handraise: There is no program "no-such-program" in PATH.\n',
    });
  });
});

describe('steering', () => {
  test('give takes a session, or the start of a ticket', async () => {
    const { conch, handraise } = await openBusyDesk();
    await conch.enqueue('bob');
    await conch.enqueue('carol');
    const { ticket } = await conch.enqueue('dave');

    expect(await handraise('conch', 'give', 'carol')).toMatchObject({
      code: 0,
      stdout: 'carol is next in line.\n',
    });
    expect((await handraise('conch', 'give', ticket.slice(0, 10))).stdout).toBe('dave is next in line.\n');

    expect((await conch.status()).queue.map(({ session }) => session)).toEqual(['dave', 'carol', 'bob']);
  });

  test('an unknown waiter is refused with the names of those who wait, and the holder keeps its turn', async () => {
    const { conch, handraise } = await openBusyDesk();
    const { ticket } = await conch.enqueue('bob');

    expect(await handraise('conch', 'give', 'bobby', '--json')).toEqual({
      code: 1,
      stdout: '{"status":"notFound"}\n',
      stderr: `handraise: "bobby" is not in line for the conch "default". These are waiting:\n  ${ticket}  bob\n`,
    });
    expect(await conch.status()).toMatchObject({ state: 'active', holder: { session: 'alice' } });
  });

  test('bump ends the turn, and is content when there is none', async () => {
    const { turn, handraise } = await openBusyDesk();

    expect(await handraise('conch', 'bump', '--by', 'zoe')).toMatchObject({
      code: 0,
      stdout: 'Ended the turn. Nobody has the floor.\n',
    });

    expect(await turn.hold()).toEqual({ status: 'stale' });
    expect(turn.signal.reason.message).toBe('The turn was bumped by zoe.');
    expect(await handraise('conch', 'bump', '--json')).toMatchObject({
      code: 0,
      stdout: '{"status":"idle"}\n',
    });
  });

  test('--turn keeps bump and clear from ending the next turn', async () => {
    const { conch, turn, handraise } = await openBusyDesk();
    await turn.release();
    const next = await conch.acquire('bob');

    for (const verb of ['bump', 'clear']) {
      expect(await handraise('conch', verb, '--turn', '1', '--json')).toMatchObject({
        code: 1,
        stdout: '{"status":"stale"}\n',
        stderr: expect.stringMatching(/Nothing has changed.* bob .*has the floor/),
      });
    }
    expect((await handraise('conch', 'bump', '--turn', '2')).code).toBe(0);
    expect(await next.turn.hold()).toEqual({ status: 'stale' });
  });

  test('only clear --force ends a wait for a human', async () => {
    const { conch, turn, handraise } = await openBusyDesk();
    await turn.markAwaitingHuman();

    for (const refused of await Promise.all([handraise('conch', 'bump'), handraise('conch', 'clear')])) {
      expect(refused).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/alice.* awaits a human.*\n.*--force --turn 1/),
      });
    }
    expect(await conch.isAwaitingHuman()).toBe(true);

    expect((await handraise('conch', 'clear', '--force')).code).toBe(0);
    expect(await conch.isAwaitingHuman()).toBe(false);
  });
});

describe('asking on a conch', () => {
  test('two commands with no session take turns, and the second says behind whom', async () => {
    const { hr, start, handraise } = await openDesk();
    const first = start('ask', 'First?', '--conch', 'default');
    const firstId = await first.promptId();
    const second = start('run', '--conch', 'default', '--', 'echo', 'second');

    await second.says(
      'stderr',
      `Queued .*: cli-\\w+ \\(pid ${first.child.pid}\\) awaits a human on prompt ${firstId}`,
    );
    expect((await handraise('prompts')).stdout).toMatch(
      /pending +\d\w+ .* First\?\n\w+ +queued +\d\w+ .* echo second\n$/,
    );

    await hr.prompts.deny(firstId);
    await hr.prompts.approve(await second.promptId());
    expect((await first.ended).code).toBe(77);
    expect(await second.ended).toMatchObject({ code: 0, stdout: 'second\n' });
  });

  test('a prompt does not join the turn of an unrelated conch run', async () => {
    const { hr, start } = await openDesk();
    await start('conch', 'run', ...sh('echo speaking; exec cat')).says('stdout', /speaking/);

    await start('ask', 'Now?', '--conch', 'default').says('stderr', /Queued .* has the floor/);

    expect(await hr.prompts.list()).toMatchObject([{ state: 'queued' }]);
  });

  test('a key finds its queued prompt again after kill -9', async () => {
    const { hr, turn, start } = await openBusyDesk();
    const ask = () => start('ask', 'Deploy?', '--key', 'v1', '--conch', 'default');
    const killed = ask();
    await killed.says('stderr', /Queued/);
    killed.signalJob('SIGKILL');
    await killed.ended;
    const [{ id }] = await hr.prompts.list();

    const again = ask();
    await again.says('stderr', /Queued .* next in line: alice/);
    await turn.release();

    expect(await again.promptId()).toBe(id);
    await hr.prompts.approve(id);
    expect((await again.ended).code).toBe(0);
  });

  test('Ctrl-C withdraws a queued prompt', async () => {
    const { hr, conch, start } = await openBusyDesk();
    const ask = start('ask', 'Deploy?', '--conch', 'default');
    await ask.says('stderr', /Queued/);

    ask.signalJob('SIGINT');

    expect((await ask.ended).code).toBe(130);
    expect(await hr.prompts.list()).toMatchObject([{ state: 'cancelled' }]);
    expect((await conch.status()).queue).toEqual([]);
  });
});

test('log tells the story of a conch, with its timers by name', async () => {
  const { hr, conch, turn, handraise } = await openBusyDesk();
  await conch.acquire('carol', { skip: true });
  await conch.enqueue('bob');
  await conch.give('bob', { by: 'ann' });
  await turn.markAwaitingHuman({ expiresIn: 1 });
  await eventWith(hr, { from: 'awaitingHuman' });
  await conch.bump({ by: 'ann' });

  const { stdout } = await handraise('log', '--kind', 'conch');

  expect(
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => line.trim().split(/ +/).slice(4).join(' ')),
  ).toEqual([
    'request → active [alice] turn 1',
    'request skipped [carol] turn 1',
    'enqueue queued [bob] turn 1',
    'give active [alice] by ann to bob turn 1',
    'mark → awaitingHuman [alice] turn 1',
    'latestMark → active [alice] by clock turn 1',
    'bump → granted [bob] by ann turn 2 (bumped)',
  ]);
});
