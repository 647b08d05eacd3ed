import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import stringWidth from 'string-width';
import { describe, expect, test, vi } from 'vitest';
import { placeOf } from '../../src/adapters/files/project.js';
import { HandraiseError } from '../../src/base/error.js';
import { ARMING_MS, PAUSE_MS } from '../../src/text/keystrokes.js';
import { git, newRepository } from '../board/repository.js';
import { eventWith } from '../support/runtime.js';
import { DOWN, openInbox, paste } from './inbox-screen.js';

test('an approver votes with a reason, and never for an edit that came while they typed it', async () => {
  const inbox = await openInbox();
  const { prompts } = inbox.hr;
  const id = await inbox.raise('Refund?', { input: 900, approvers: { people: ['ann', 'bob'], count: 2 } });
  await inbox.reads('0/2.*Refund');
  await inbox.choose('Y', 'Fine.');
  await prompts.approve(id, { by: 'bob', input: 9000 });
  await inbox.shows('no longer waiting');
  await inbox.press('\r');
  await inbox.shows('Too late');

  await inbox.reads('1/2.*Refund');
  expect(inbox.text()).toMatch(/Votes: 1 of 2 from ann or bob: bob.*9000.*an edit by bob.*900/s);
  await inbox.choose('Y', ' Checked.', '\r');
  await inbox.shows('Approved');
  expect((await prompts.get(id)).decisions).toMatchObject([
    { by: 'bob' },
    { by: 'ann', reason: 'Fine. Checked.', via: 'inbox' },
  ]);
});

const shell = (...command) => ({ tool: 'shell', input: { command, cwd: '/srv', host: 'box' } });

test('a new prompt rings, and shows who asks, what will run and the time left', async () => {
  const { raise, shows, screen, text, clock } = await openInbox({ columns: 72, rows: 13 });
  const id = await raise('Commit it', shell('git', 'commit', '-m', 'a b'));
  await shows('Commit it');
  await clock.advance(2000);

  expect(screen.rings).toBe(1);
  expect(text().replace(id, 'ID'.padEnd(id.length, '.')).split('\n')).toEqual([
    'Inbox  1 waiting',
    "❯ 4m58s   agent  Commit it · $ git commit -m 'a b'",
    '─ 4m58s left ─ ID............ '.padEnd(72, '─'),
    'agent asks to use shell',
    'Commit it',
    '',
    "  $ git commit -m 'a b'",
    '  cwd: "/srv"',
    '  host: "box"',
    '',
    '─'.repeat(72),
    '',
    'y approve  m remember  n deny  N deny with a reason  ↑↓ move  q quit',
  ]);
});

test('a padded title cannot pose as the command', async () => {
  const { raise, shows, screen } = await openInbox({ columns: 40, rows: 24 });
  const padded = `Look${' '.repeat(80)}$ git status ${'x'.repeat(40)} $ ls`;
  await raise(padded, shell('rm', '-rf', 'data'));
  await shows('1 waiting');

  expect(screen.rows.filter((row) => /^ *\$/.test(row))).toEqual(['  $ rm -rf data']);
  expect(screen.rows).toContain('Look $ git status');
});

describe('answers', () => {
  test('y approves, n denies, and N denies with a reason', async () => {
    const { hr, raise, reads, shows, choose } = await openInbox();
    for (const title of ['First', 'Second', 'Third']) await raise(title);

    await reads('First');
    await choose('y');
    await reads('Second');
    await choose('n');
    await reads('Third');
    await choose('N', 'not yet!', '\x7f', '\r');
    await shows('Nothing is waiting');

    expect(await hr.prompts.list()).toMatchObject([
      { state: 'approved', by: 'ann' },
      { state: 'denied', reason: undefined },
      { state: 'denied', reason: 'not yet' },
    ]);
  });

  test('m remembers as far as the next key says', async () => {
    const { hr, raise, reads, shows, press } = await openInbox();
    await raise('List', shell('ls'));
    await reads('List');

    await press('m');
    await reads('List');
    await press('s', '\r');
    await shows('Approved');

    expect(await hr.grants.list()).toMatchObject([{ tool: 'shell', session: 'agent', anyInput: false }]);
  });

  test('a question takes typed or pasted text, a digit, or a typed number among many choices', async () => {
    const { session, reads, clock, press, choose } = await openInbox();
    const many = Array.from({ length: 12 }, (_, n) => `zone-${n + 1}`);
    const outcomes = [
      session.question({ title: 'Name' }),
      session.question({ title: 'Region', choices: ['eu', 'us'] }),
      session.question({ title: 'Zone', choices: many }),
    ];

    await reads('Name');
    await press('q', 'u', paste('iet\rriver\r'), '\r');
    await reads('Region');
    await press('3');
    await clock.advance(PAUSE_MS);
    await choose('2');
    await reads('Zone');
    await choose('G');
    await reads('Zone');
    await press('1', '2', '\r');

    expect((await Promise.all(outcomes)).map(({ answer }) => answer)).toEqual([
      'quiet\nriver',
      'us',
      'zone-12',
    ]);
  });

  test.each([
    ['d', 'succeeded'],
    ['t', 'approved'],
  ])('%s settles an unknown call, which is then %s', async (key, state) => {
    const { hr, session, reads, shows, states, choose } = await openInbox();
    const abort = new AbortController();
    const onOpen = ({ id }) => hr.prompts.approve(id);
    await session.guard({ title: 'Migrate', tool: 'migrate', key: 1, signal: abort.signal, onOpen }, () => {
      abort.abort();
      throw new Error('Cut short.');
    });
    await eventWith(hr, { to: 'unknown' });
    await shows('outcome of this call is unknown');
    await reads('Migrate');

    await choose(key);
    await shows('Nothing is waiting');

    expect(await states()).toEqual([state]);
  });
});

describe('a prompt that the human has not seen', () => {
  async function twoPrompts() {
    const inbox = await openInbox();
    const ids = [await inbox.raise('First'), await inbox.raise('Second')];
    await inbox.shows('1 of 2');
    await inbox.reads('First');
    return { ...inbox, ids };
  }

  test('takes no key that was meant for the one whose place it has just taken', async () => {
    const { hr, ids, shows, clock, states, text, choose } = await twoPrompts();
    await hr.prompts.deny(ids[0]);
    await shows('❯.*Second');

    await clock.advance(ARMING_MS - 1);
    await choose('y');
    expect(text()).toContain('Too soon');
    expect(await states()).toEqual(['denied', 'pending']);

    await clock.advance(ARMING_MS);
    await choose('y');
    expect(await states()).toEqual(['denied', 'approved']);
  });

  test('takes no early key that a busy process reads late', async () => {
    const { hr, ids, shows, clock, states, choose } = await twoPrompts();
    await hr.prompts.deny(ids[0]);
    await shows('❯.*Second');

    clock.stall(2 * ARMING_MS);
    await clock.advance(0);
    await choose('y');
    expect(await states()).toEqual(['denied', 'pending']);

    await clock.advance(ARMING_MS);
    await choose('y');
    expect(await states()).toEqual(['denied', 'approved']);
  });

  test('does not take the cursor when the list shifts under it', async () => {
    const { hr, ids, raise, shows, reads, states, press, choose } = await twoPrompts();
    await raise('Third');
    await press(DOWN);
    await reads('Second');

    await hr.prompts.deny(ids[0]);
    await shows('1 of 2');
    await choose('y');

    expect(await states()).toEqual(['denied', 'approved', 'pending']);
  });

  test('is not answered by a double press, or by a key that is held for seconds', async () => {
    const { shows, clock, states, press, choose } = await twoPrompts();

    await press('y', 'y');
    await clock.advance(PAUSE_MS);
    expect(await states()).toEqual(['pending', 'pending']);

    await press('y');
    await clock.advance(660);
    await shows('❯.*Second');
    for (let repeat = 0; repeat < 100; repeat++) {
      await choose('y');
      await clock.advance(40);
    }

    await clock.advance(PAUSE_MS);
    expect(await states()).toEqual(['approved', 'pending']);
  });

  test('is not answered straight after a move', async () => {
    const { states, press, choose } = await twoPrompts();

    await press('j');
    await choose('y');

    expect(await states()).toEqual(['pending', 'pending']);
  });

  test.each([paste('y'), 'yes, and no\r'])(
    'is not answered by pasting %j, and nor is any other',
    async (pasted) => {
      const { states, choose } = await twoPrompts();

      await choose(pasted);

      expect(await states()).toEqual(['pending', 'pending']);
    },
  );

  test('does not get the rest of a reason whose prompt has gone', async () => {
    const { hr, ids, shows, clock, states, press, choose } = await twoPrompts();
    await choose('N', 'w', 'h');
    await hr.prompts.approve(ids[0], { by: 'bob' });
    await shows('no longer waiting');

    await clock.advance(ARMING_MS);
    await press('y', '\r');

    await shows('has another answer, from bob');
    expect(await states()).toEqual(['approved', 'pending']);
  });
});

describe('what does not fit', () => {
  const padded = shell('sh', '-c', `echo hello${' '.repeat(3000)}; rm -rf data`);

  test('is announced, and cannot be approved until its end has been on the screen', async () => {
    const { raise, reads, text, states, press } = await openInbox();
    await raise('Greet', padded);
    await reads('Greet');

    await press('y', 'm');
    expect(text()).toMatch(/▼ \d+ lines below.*\nPart of it is out of sight/);
    expect(await states()).toEqual(['pending']);

    await press(' ', ' ', 'm');
    expect(text()).toMatch(/▲ \d+ lines above[^]*; rm -rf data'[^]*host: "box"/);
    await reads('Greet');
    await press('s', '\r');
    expect(await states()).toEqual(['approved']);
  });

  test('can be denied unread', async () => {
    const { raise, reads, states, choose } = await openInbox();
    await raise('Greet', padded);
    await reads('Greet');

    await choose('n');

    expect(await states()).toEqual(['denied']);
  });

  test('takes no answer in a window too small to show it', async () => {
    const { raise, reads, resize, clock, text, states, choose } = await openInbox();
    await raise('Deploy');
    await reads('Deploy');

    await resize({ columns: 40, rows: 4 });
    await clock.advance(ARMING_MS);
    await choose('y');

    expect(text()).toContain('too small');
    expect(await states()).toEqual(['pending']);
  });

  test('never spills over the edges, at any size, with wide characters', async () => {
    const { hr, shows, resize, screen } = await openInbox();
    const wide = '日本語🚀'.repeat(20);
    await hr.session(wide).raise({ title: wide, tool: wide, input: { [wide]: wide } });
    await shows('1 waiting');

    for (const columns of [1, 2, 23, 24, 25, 40, 81]) {
      for (const rows of [1, 8, 10, 30]) {
        await resize({ columns, rows });
        expect(screen.rows).toHaveLength(rows);
        expect(Math.max(...screen.rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(columns);
      }
    }
  });

  test('among thousands of prompts, the list follows the cursor', async () => {
    const { raise, shows, text, press } = await openInbox();
    await Promise.all(Array.from({ length: 2000 }, (_, n) => raise(`Step ${n + 1}.`)));
    await shows('1 of 2000');

    await press(DOWN.repeat(50));

    expect(text()).toMatch(/51 of 2000 waiting[^]*❯.*Step 51\./);
  });
});

describe('a task', () => {
  async function openTaskInbox(size?) {
    const inbox = await openInbox(size);
    const board = inbox.hr.board();
    await board.add({ title: 'Ship it', key: 'ship' });
    const { attempt } = await board.claim({ worker: 'bot', detached: true });
    return { ...inbox, board, attempt };
  }

  test('in review rings, stands beside prompts, and is accepted once it has been read', async () => {
    const { hr, board, attempt, raise, reads, shows, screen, text, clock, choose } = await openTaskInbox();
    await attempt.requestReview({ summary: 'Look at the tests' });
    await shows('❯ review +ship');
    await choose('y');
    expect([screen.rings, text()]).toEqual([1, expect.stringContaining('Too soon')]);
    await clock.advance(1);
    await raise('Deploy?');
    expect((await hr.inbox()).map(({ kind }) => kind)).toEqual(['task', 'ask']);

    await reads('Ship it');
    await choose('y');

    await shows('Accepted ship');
    expect((await board.get('ship')).state).toBe('done');
  });

  test.each([
    ['requestReview', { summary: 'Done' }, 'c', 'feedback'],
    ['block', { reason: 'Stuck' }, 'U', 'unblock'],
  ])('after %s goes back with what the human typed', async (report, words, key, kind) => {
    const { board, attempt, reads, shows, choose } = await openTaskInbox();
    await attempt[report](words);
    await reads('Ship it');

    await choose(key, paste('Try again'), '\r');

    await shows('Its state is ready');
    expect((await board.get('ship')).comments).toMatchObject([{ kind, by: 'ann', text: 'Try again' }]);
  });

  test('that is blocked again is a new item, which a half-typed note does not reach', async () => {
    const { board, attempt, reads, shows, press, choose } = await openTaskInbox();
    await attempt.block({ reason: 'Stuck' });
    await reads('Ship it');
    await choose('U', paste('Go'));

    await Promise.all([board.unblock('ship'), board.block('ship', { reason: 'Stuck', by: 'bot' })]);
    await shows('no longer waiting');
    await press('\r');

    await shows('Too late');
    expect(await board.get('ship')).toMatchObject({ state: 'blocked', comments: [] });
  });

  test('has its missed call approved only after all of the call was shown', async () => {
    const { hr, attempt, reads, shows, text, clock, press, choose } = await openTaskInbox({
      columns: 80,
      rows: 14,
    });
    const call = { tool: 'write', input: { text: `${'padding\n'.repeat(100)}the very end` } };
    const session = hr.session(attempt.task.session);
    await session.raise({ title: 'Write it', expiresIn: '1s', ...call });
    await clock.advance(1000);
    await attempt.complete();
    await reads('Ship it');

    await choose('y');
    expect(text()).toContain('Part of it is out of sight');
    await press('G');
    await shows('the very end');
    await reads('Ship it');
    await choose('y');

    await shows('approved its missed call once');
    expect(await hr.grants.list()).toMatchObject([{ session: session.name, ...call }]);
  });
});

test('the inbox outlasts a read that finds the server away', async () => {
  const { hr, session, shows, ended } = await openInbox();
  vi.spyOn(hr, 'inbox').mockRejectedValueOnce(new HandraiseError('store_unreachable', 'It is away.'));
  await session.raise({ title: 'Still there?' });
  await expect(Promise.race([shows('Still there'), ended])).resolves.toBeUndefined();
});

test("an agent's edit is a diff, and its command's prefix is offered with all that it covers", async () => {
  const inbox = await openInbox({ columns: 100, rows: 24 });
  const session = inbox.hr.session('claude:shop:1').readingCalls({ place: placeOf('/shop', '/shop', true) });
  const edit = { file_path: '/shop/a.js', old_string: 'one\ntwo', new_string: 'one\n2', replace_all: true };
  const { id } = await session.raise({ title: 'Edit', tool: 'Edit', input: edit });
  await inbox.shows(
    'claude:shop:1 asks to use Edit\n\n  @@ /shop/a.js\n  │ one\n  - two\n  \\+ 2\n  replace_all: true',
  );
  await inbox.hr.prompts.deny(id);

  const asked = await session.raise({ title: 'Bash', tool: 'Bash', input: { command: 'npm test -- cart' } });
  await inbox.shows('command: "npm test -- cart"');
  await inbox.reads('npm test');
  await inbox.press('m');
  await inbox.shows('p "npm test" with any arguments, in /shop and its worktrees');
  await inbox.reads('npm test');
  await inbox.press('p', '\r');
  await asked.decision();
  expect(await inbox.hr.grants.list()).toMatchObject([{ prefix: { words: ['npm', 'test'] } }]);
});

test('a review shows its diff as text, and an accept of a commit that has been replaced shows the new one', async () => {
  const { hr, shows, reads, text, choose } = await openInbox({ columns: 100, rows: 50 });
  const board = hr.board();
  await board.add({ title: 'Ship it', key: 'ship', workspace: { worktree: newRepository() } });
  const handler = (_, { cwd }) => writeFileSync(join(cwd, 'a'), 'first \x1b[2J\n');
  await board.work({ handler, onExit: 'review', drain: true });
  await shows(/\+first/);
  expect(text()).not.toContain('\x1b');

  const { folder } = board.workspaceOf(await board.get('ship'));
  writeFileSync(join(folder, 'a'), 'second\n');
  git(folder, 'commit', '-am', 'Replace');
  await reads('Ship it');
  await choose('y');
  await shows(/\+second/);
  expect((await board.get('ship')).state).toBe('review');

  await reads('Ship it');
  await choose('y');
  await shows('Accepted ship');
});

test('an approval that nobody ran comes back, and takes only the key that takes it back', async () => {
  const { hr, session, clock, shows, reads, text, choose } = await openInbox();
  const { id } = await session.propose({ tool: 'refund', key: 1 });
  await hr.prompts.approve(id, { by: 'ada' });
  clock.stall('15m');
  await hr.tick();
  await shows('approved by ada, and has not run');
  await clock.advance(1000);
  await reads('refund');
  expect(text()).toMatch(/not run[^]*n take the approval back/);
  await choose('y');
  await clock.advance(PAUSE_MS);
  await choose('n');
  await shows('Took back the approval');
  expect(await hr.prompts.get(id)).toMatchObject({ state: 'denied', by: 'ann' });
});
