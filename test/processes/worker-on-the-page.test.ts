import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openBoardPage, readAndPress, soon, startDispatcher } from '../dashboard/board-support.js';
import { inChromium } from '../dashboard/browser.js';
import { scratchFolder } from '../support/scratch.js';

inChromium(() => {
  test('a transcript is live and can be stopped, and a dispatcher that is killed is missed', async () => {
    const { board, home, page, card, go, button, cli } = await openBoardPage({ phone: true });
    const folder = scratchFolder();
    const until = (name) => `while [ ! -e '${folder}/${name}' ] && [ -d '${folder}' ]; do sleep 0.05; done`;
    const body = `run: seq 20000; ${until('speak')}; echo Next words; ${until('exit')}`;
    await board.add({ key: 'a', title: 'Talk', body });
    const dispatcher = startDispatcher({ home });
    await go('#/board');
    await card('running', 'Talk').tap();
    const transcript = page.getByRole('region', { name: 'Transcript' });
    await transcript.getByText(/19999\s+20000/).waitFor();
    await button('Show earlier lines').tap();
    await transcript.getByText(/^1\s+2\s+3\s/).waitFor();
    await button('Show later lines').tap();
    writeFileSync(join(folder, 'speak'), '');
    await transcript.getByText('Next words').waitFor();

    await button('Details').tap();
    await button('Cancel the task').waitFor();
    expect(await button('Block').count(), 'A block that names no attempt').toBe(0);
    await button('Overview').tap();
    await button('Stop').tap();
    await button('Stop the worker').tap();
    await page.getByRole('dialog').getByText('It was stopped from the page.').waitFor();
    await readAndPress(page, 'Unblock', 'tap');
    await soon(async () => (await board.get('a')).attempt?.number).toBe(2);
    await transcript.getByText('Next words').waitFor();

    await dispatcher.kill();
    await page.getByRole('dialog').getByText('its worker goes on unwatched').waitFor();
    writeFileSync(join(folder, 'exit'), '');
    await page
      .getByRole('dialog')
      .getByText(/its worker has exited.\s+Start "handraise work"/)
      .waitFor();
    await button('Close').tap();
    await card('running', 'its worker has exited').waitFor();
    expect((await cli('task')).stdout).toContain('Its dispatcher is gone');
    const notice = page.getByText(/The dispatcher of 1 task is gone.*handraise work/);
    await notice.waitFor();
    startDispatcher({ home });
    await card('review', 'Talk').waitFor();
    await notice.waitFor({ state: 'detached' });
  });
});
