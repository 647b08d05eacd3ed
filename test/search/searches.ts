import { expect, test, vi } from 'vitest';
import { HandraiseError } from '../../src/index.js';
import { Handraise } from '../../src/internal.js';
import { HISTORY } from '../../src/runtime/search/entries.js';
import { MOST_SEARCHED_CHARACTERS } from '../../src/runtime/search/words.js';
import { deferred } from '../support/runtime.js';
import { pagesOf } from './lists.js';

const titleOf = ({ prompt, title }) => prompt?.title ?? title;

/** `openRuntime` opens one on the store in question. */
export function searchTests(openRuntime) {
  async function setUp(options) {
    const runtime = await openRuntime(options);
    const { hr } = runtime;
    const finder = await Handraise.finderOf(hr);
    const raise = async (title, { session = 'agent', ...request } = {}) =>
      (await hr.session(session).raise({ title, ...request })).id;
    return {
      ...runtime,
      finder,
      raise,
      approved: async (title, request, answer) => hr.prompts.approve(await raise(title, request), answer),
      titles: async (filter, person) =>
        (await finder.history(filter, { limit: 50 }, person)).items.map(titleOf),
    };
  }

  test('the history has what was decided, latest decision first, a page at a time', async () => {
    const { hr, clock, finder, raise, approved, titles, warnings } = await setUp();
    expect(await titles({})).toEqual([]);
    const slow = await raise('slow', { expiresIn: '1d' });
    await raise('waiting', { expiresIn: '1d' });
    await raise('expired', { expiresIn: '1m' });
    for (const title of ['a', 'b']) await approved(title);
    expect(await titles({})).toEqual(['b', 'a']);
    await clock.advance('1h');
    await hr.prompts.deny(slow);
    const pages = await pagesOf((cursor) => finder.history({}, { cursor, limit: 2 }));
    expect(pages.map((items) => items.map(titleOf))).toEqual([
      ['slow', 'expired'],
      ['b', 'a'],
    ]);
    expect(warnings).toEqual([]);
  });

  test('is filtered by time, person, tool and session', async () => {
    const { clock, approved, titles } = await setUp();
    await approved('first', { tool: 'Bash', session: 'coder-1' }, { by: 'Ada' });
    await clock.advance('1d');
    await approved('second', { tool: 'BashOutput', session: 'coder-10' }, { by: 'Grant' });
    await approved('third', { session: 'x"\np"ada"' }, { by: 'adam' });
    expect(await titles({ by: 'ADA' })).toEqual(['first']);
    expect(await titles({ by: 'Grant' })).toEqual(['second']);
    expect(await titles({ by: 'grant' })).toEqual([]);
    expect(await titles({ tool: 'bash' })).toEqual(['first']);
    expect(await titles({ session: 'coder-1' })).toEqual(['first']);
    expect(await titles({ session: 'coder-1', by: 'Grant' })).toEqual([]);
    expect(await titles({ since: '2h' })).toEqual(['third', 'second']);
    expect(await titles({ until: '2030-01-01' })).toEqual(['first']);
    await expect(titles({ since: 'soon' })).rejects.toMatchObject({ code: 'invalid_argument' });
  });

  test('finds a call by any piece of it, as text and in any case', async () => {
    const { approved, titles } = await setUp();
    const commands = {
      percent: 'echo 100% a_b',
      plain: 'echo 1000 axb',
      quotes: `echo "it's" \\n; --`,
      nul: 'a\0b \u0001',
      german: 'rm Straße/ÜBER',
      greek: 'cat ΟΔΌΣΤΡΩΜΑ İzmir 😀',
    };
    for (const [title, command] of Object.entries(commands))
      await approved(title, { tool: 'sh', input: { argv: [command] } });
    await approved(
      'edit',
      { tool: 'pay', input: { sum: 917 } },
      { input: { sum: 45.5 }, reason: 'Too dear.' },
    );
    const long = { content: 'x '.repeat(MOST_SEARCHED_CHARACTERS), file_path: '/etc/hosts' };
    await approved('long', { tool: 'Write', input: long });
    const wanted = {
      '0%': 'percent',
      a_b: 'percent',
      ' AXB  echo ': 'plain',
      [`"it's"`]: 'quotes',
      '\\n;': 'quotes',
      'a\0b': 'nul',
      '\0': 'nul',
      '\u0001': 'nul',
      'strasse/u\u0308ber': 'german',
      'οδός izmir 😀': 'greek',
      '917 45.5 dear': 'edit',
      'c/hosts': 'long',
    };
    for (const [words, title] of Object.entries(wanted))
      expect([words, await titles({ words })]).toEqual([words, [title]]);
    for (const words of ['%%', '\u0002', '\ud83d', 'echo über', 'inputDigest'])
      expect([words, await titles({ words })]).toEqual([words, []]);
    const most = Array.from({ length: 500 }, (_, n) => String.fromCharCode(0x4e00 + n)).join(' ');
    expect(await titles({ words: most })).toEqual([]);
    await expect(titles({ words: 'x'.repeat(1001) })).rejects.toThrow('at most 1000');
  });

  test('a person finds only what they may see', async () => {
    const rules = [{ allow: 'ls' }];
    const { hr, approved, titles } = await setUp({ config: { rules } });
    const fay = { by: 'fay', groups: ['finance'] };
    await approved('anybody', {}, { by: 'ada' });
    await approved('finance', { approvers: { group: 'finance' }, requester: 'Sam' }, { ...fay, by: 'eve' });
    await hr.session('agent').ask({ title: 'ruled', tool: 'ls' });
    expect(await titles({})).toEqual(['ruled', 'finance', 'anybody']);
    for (const person of [fay, { by: 'sam' }, { by: 'eve' }])
      expect(await titles({}, person)).toEqual(['finance', 'anybody']);
    const groups = Array.from({ length: 10_000 }, (_, n) => (n ? `team-${n}` : 'finance'));
    expect(await titles({}, { by: 'lee', groups })).toEqual(['finance', 'anybody']);
    expect(await titles({}, { by: 'lee', groups: groups.slice(1) })).toEqual(['anybody']);
    expect(await titles({}, { by: 'finance' })).toEqual(['anybody']);
    expect(await titles({ words: 'finance' }, { by: 'lee' })).toEqual([]);
  });

  test("a tenant's people find neither another's prompts nor the host's tasks", async () => {
    const { hr, approved, titles } = await setUp({ config: { prompts: { tenantSeparator: '/' } } });
    for (const session of ['acme/1', 'other/1', 'host']) await approved(session, { session });
    const { id } = await hr.board().add({ title: 'task' });
    await hr.board().block(id, { reason: 'Wait.' });
    await hr.board().unblock(id);
    expect(await titles({})).toHaveLength(4);
    expect(await titles({}, { by: 'ann', groups: ['acme'] })).toEqual(['acme/1']);
  });

  test('has the end of each review and block', async () => {
    const { hr, titles } = await setUp();
    const board = hr.board();
    const { id } = await board.add({ title: 'Ship it' });
    const review = async () =>
      (await board.claim({ worker: 'w' })).attempt.requestReview({ summary: 'Done.' });
    await review();
    expect(await titles({})).toEqual([]);
    await board.requestChanges(id, { feedback: 'Add a test.', by: 'ada' });
    await review();
    await board.accept(id, { by: 'fay' });
    expect(await titles({ words: 'ship' }, { by: 'lee' })).toEqual(['Ship it', 'Ship it']);
    expect(await titles({ by: 'ada', words: 'test' })).toEqual(['Ship it']);
    expect(await titles({ by: 'fay', words: 'test' })).toEqual([]);
  });

  test('what is pruned can no longer be found', async () => {
    const { hr, clock, titles, warnings } = await setUp();
    const onOpen = ({ id }) => hr.prompts.approve(id, { input: 'edited' });
    await hr.session('agent').guard({ title: 'old', key: 1, tool: 'sh', input: 'secret', onOpen }, () => {});
    expect(await titles({ words: 'secret edited' })).toEqual(['old']);
    const index = await Handraise.settingsOf(hr).store.openSearch();
    const everything = { list: HISTORY, wanted: [], since: 0, before: { at: 2 ** 52, seq: 0 }, limit: 9 };
    expect(await index.find(everything)).toHaveLength(1);
    await clock.advance('2d');
    await hr.prune({ olderThan: '1d', keepDecisions: true });
    // The prune itself takes the words out, and not the next search.
    expect(await index.find(everything)).toEqual([]);
    for (const words of ['secret', 'edited']) expect(await titles({ words })).toEqual([]);
    expect(await titles({ words: 'old', until: '1d' })).toEqual(['old']);
    await hr.prune({ olderThan: '1d' });
    expect(await titles({})).toEqual([]);
    expect(warnings).toEqual([]);
  });

  test('a store that cannot be written is searched as far as its index goes, and says why', async () => {
    const { hr, finder, approved, titles } = await setUp();
    await approved('indexed');
    await titles({});
    await approved('later');
    const { store } = Handraise.settingsOf(hr);
    const { openUpkeep } = store;
    vi.spyOn(store, 'openUpkeep').mockImplementationOnce(async () => ({
      ...(await openUpkeep()),
      amend: () => Promise.reject(new HandraiseError('store_full', 'The disk is full.')),
    }));
    const search = () => finder.history({}, { limit: 50 });
    expect(await search()).toMatchObject({
      items: [{ prompt: { title: 'indexed' } }],
      searched: 0.5,
      fault: 'The disk is full.',
    });
    expect(await search()).toEqual({ items: [expect.anything(), expect.anything()] });
  });

  test('tasks are found on every board, by title, id, key, body and assignee', async () => {
    const { hr, finder } = await setUp();
    const titles = async (words) =>
      (await pagesOf((cursor) => finder.tasks(words, { cursor, limit: 1 }))).flat().map(({ title }) => title);
    const { id } = await hr.board('web').add({ title: 'Écran one', key: 'login', assignee: 'codex' });
    await hr.board('api').add({ title: 'écran two', body: 'Mind the\nrate limit.' });
    expect(await titles('ÉCRAN')).toEqual(['écran two', 'Écran one']);
    for (const words of [id, id.slice(0, 6), 'login', 'Codex'])
      expect(await titles(words)).toEqual(['Écran one']);
    expect(await titles('rate the')).toEqual(['écran two']);
    for (const words of ['%', id.slice(1)]) expect(await titles(words)).toEqual([]);
  });

  test('a first search that must wait answers from the newest, and says so, and two processes share the work', async () => {
    const { hr, clock, finder, another } = await setUp();
    // Each of these fills a commit of the index.
    const body = Array.from({ length: 3000 }, (_, n) => `word${n}`).join(' ');
    await Promise.all(Array.from({ length: 80 }, (_, n) => hr.board().add({ title: `task-${n}.`, body })));
    const { store } = Handraise.settingsOf(hr);
    const [isHeld, goOn, openUpkeep] = [deferred(), deferred(), store.openUpkeep];
    let commits = 0;
    vi.spyOn(store, 'openUpkeep').mockImplementationOnce(async () => {
      const upkeep = await openUpkeep();
      const amend = async (plan) => {
        if (commits++ === 1) await (isHeld.resolve(), goOn.promise);
        return upkeep.amend(plan);
      };
      return { ...upkeep, amend };
    });
    const search = (one) => one.tasks('task', { limit: 100 });

    const first = search(finder);
    await isHeld.promise;
    await clock.advance('1s');
    expect(await first).toMatchObject({ searched: 0.4, items: { length: 32, 0: { title: 'task-79.' } } });
    await hr.board().add({ title: 'task-new' });
    const others = search(await Handraise.finderOf((await another()).hr));
    goOn.resolve();
    for (const found of [await others, await search(finder)])
      expect([found.searched, found.items.length]).toEqual([undefined, 81]);
  });
}
