import { expect } from 'vitest';
import { ask, ITEMS } from '../support/inbox-items.js';
import { readAndPress } from './board-support.js';

/** What a person does most, on the `dashboard()` of a phone, which here has a keyboard too. */
export async function walkMainPaths(desk) {
  const { hr, page, server, run, restart, heading, button, press, row, section } = desk;
  await page.goto(server.link);
  await heading('Nobody needs you');

  // Another process asks, and a key answers.
  const command = run('echo', 'by key');
  await row('by key').press('Enter');
  await press('y', 'Approve');
  expect(await command).toMatchObject({ code: 0, stdout: 'by key\n' });

  // A finger answers.
  await heading('Nobody needs you');
  const question = await ask(hr, { title: 'Which spelling?', choices: ['British', 'American'] });
  await row('Which spelling?').tap();
  await button('American').tap();
  expect(await hr.prompts.wait(question)).toMatchObject({ answer: 'American' });

  // The page says that the server has stopped, and then catches up.
  await heading('Nobody needs you');
  await server.kill();
  const warning = page.getByText('This page may be out of date');
  await warning.waitFor();
  const { id } = await ITEMS.approval(hr, 'Asked meanwhile');
  await restart();
  await row('Asked meanwhile').waitFor();
  await warning.waitFor({ state: 'detached' });
  await hr.prompts.deny(id, { by: 'ada', reason: 'Not today.' });

  await section('History');
  await page.getByText('3 found').waitFor();
  await page.getByRole('searchbox').fill('meanwhile');
  await page.getByText('1 found').waitFor();
  await page.getByRole('link', { name: 'Asked meanwhile' }).tap();
  await page.getByRole('article').getByText('Not today.').waitFor();

  await section('Board');
  await page.getByRole('link', { name: 'Add tasks' }).tap();
  await page.getByLabel('Title').fill('Write the docs');
  await press('Control+Enter', 'Add the task');
  await page.getByText('Added "Write the docs".').waitFor();
  await page.keyboard.press('Escape');
  const card = (state) =>
    page.getByRole('region', { name: state }).getByRole('link', { name: 'Write the docs' });
  await card('ready').waitFor();
  const { attempt } = await hr.board().claim({ worker: 'writer' });
  await card('running').waitFor();
  await attempt.requestReview({ summary: 'All written.' });
  await card('review').tap();
  await readAndPress(page, 'Accept', 'tap');
  await expect.poll(async () => (await hr.board().get(attempt.task.id)).state).toBe('done');

  await section('Actors');
  await page.getByRole('link', { name: 'Prompts 3', exact: true }).tap();
  await page.getByRole('link', { name: 'Which spelling?' }).tap();
  await page.getByRole('list', { name: 'History' }).getByText('pending → answered').waitFor();
}
