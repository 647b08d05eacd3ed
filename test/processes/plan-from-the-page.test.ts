import { expect, test } from 'vitest';
import { git, newRepository } from '../board/repository.js';
import { dashboard, inChromium } from '../dashboard/browser.js';
import { readAndPress, startDispatcher } from '../dashboard/board-support.js';
import { hasNoServer, scratchStore } from '../postgres/support.js';

const SET_UPS = [
  ['on SQLite', {}],
  ['on PostgreSQL, behind a TLS proxy', { onPostgres: true, tls: true }],
];

inChromium(() => {
  test.for(SET_UPS)(
    'a person with only a phone sees a plan through, from adding its tasks to merging them, %s',
    { timeout: 120_000 },
    async ([, { onPostgres, tls }], { skip }) => {
      if (onPostgres && hasNoServer) skip();
      const [repository, store] = [newRepository(), onPostgres ? scratchStore().url : undefined];
      const { home, page, server, button, heading, section, accessible } = await dashboard({
        phone: true,
        cwd: repository,
        store,
        tls,
      });
      const link = (name) => page.getByRole('link', { name });
      const card = (state, title) =>
        page.getByRole('region', { name: state }).getByRole('link', { name: title });
      const type = async (label, text) => {
        await page.getByLabel(label).tap();
        await page.keyboard.insertText(text);
      };

      await page.goto(server.link);
      await section('Board');
      await heading('No tasks yet');
      await link('Add tasks').tap();
      await type('Title', 'Add the orders table');
      await type('Details', 'run: echo "create table orders" > schema.sql');
      await page.getByText('More options').tap();
      await type('Check', 'ls *.sql');
      await accessible();
      await button('Add the task').tap();
      await page.getByText('Added "Add the orders table".').waitFor();
      await type('Title', 'Serve the orders');
      await type('Details', 'run: cp schema.sql api.txt');
      await page.getByLabel('Comes after').selectOption({ label: 'Add the orders table' });
      await button('Add the task').tap();
      await page.getByText('Added "Serve the orders".').waitFor();
      await button('Close').tap();
      await card('todo', 'Serve the orders').waitFor();

      await page.getByText('No dispatcher is taking the 1 task').waitFor();
      startDispatcher({ home, store });

      await card('review', 'Add the orders table').tap();
      await page
        .getByRole('figure')
        .filter({ hasText: 'schema.sql' })
        .getByText('create table orders')
        .waitFor();
      await page.getByRole('definition').filter({ hasText: 'passed ls *.sql' }).waitFor();
      await accessible();
      await button('Request changes').tap();
      await type('What should change', 'run: echo "create index by_day" > index.sql');
      await button('Request changes').tap();
      await heading('Changes since your last review');
      await page.getByText('create index by_day', { exact: true }).first().waitFor();
      await readAndPress(page, 'Accept', 'tap');
      await page.getByRole('dialog').getByText('not merged').waitFor();
      await button('Close').tap();

      await card('review', 'Serve the orders').waitFor();
      await section('Inbox');
      await page.getByRole('list', { name: 'Inbox' }).getByText('Serve the orders').tap();
      await page.getByRole('figure').filter({ hasText: 'api.txt' }).waitFor();
      await page.getByRole('definition').filter({ hasText: 'passed ls *.sql' }).waitFor();
      await readAndPress(page, 'Accept', 'tap');
      await heading('Nobody needs you');
      expect(git(repository, 'ls-tree', '--name-only', 'main')).toBe('');

      await section('Board');
      await link('Merge all').tap();
      await button('Merge 2 tasks into main').tap();
      await page.getByText('Merged 2 tasks into main.').waitFor();
      await accessible();
      await link('Back to the board').tap();
      await card('done', /Serve the orders.*merged into main/).waitFor();
      await page.getByText('2 of 2 done').waitFor();

      const files = git(repository, 'ls-tree', '--name-only', 'main').split('\n');
      expect(
        Object.fromEntries(files.map((name) => [name, git(repository, 'show', `main:${name}`)])),
      ).toEqual({
        'api.txt': 'create table orders',
        'index.sql': 'create index by_day',
        'schema.sql': 'create table orders',
      });
      expect(git(repository, 'status', '--porcelain')).toBe('');
    },
  );
});
