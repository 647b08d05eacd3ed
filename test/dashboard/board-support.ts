import { expect } from 'vitest';
import { startProgram } from '../support/programs.js';
import { dashboard } from './browser.js';

export const soon = (look) => expect.poll(look, { timeout: 20_000 });

/** The page of `dashboard`, with the board's own locators. */
export async function openBoardPage(...args) {
  const rig = await dashboard(...args);
  const { page, server } = rig;
  const column = (state) => page.getByRole('region', { name: state, exact: true });
  await page.goto(server.link);
  await rig.heading('Nobody needs you');
  return {
    ...rig,
    board: rig.hr.board(),
    column,
    card: (state, title) => column(state).getByRole('link', { name: title }),
    link: (name) => page.getByRole('link', { name, exact: true }),
  };
}

/** A real `handraise work`, whose worker runs its briefing's lines that begin with "run: ". */
export function startDispatcher({ home, store }, ...flags) {
  const worker = `sed -n 's/^[> ]*run: //p' | sh -e`;
  const location = ['--home', home, ...(store ? ['--store', store] : [])];
  return startProgram('handraise', [...location, 'work', ...flags, '--', 'sh', '-c', worker], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
}

/** Pages on, as the page offers, until the answer may be given. */
export async function readAndPress(page, name, how = 'click') {
  const readOn = page.getByRole('button', { name: 'Read to the end' });
  const answer = page.getByRole('button', { name, exact: true, disabled: false });
  for (;;) {
    await readOn.or(answer).first().waitFor();
    if (await answer.isVisible()) return answer[how]();
    // It goes once the end is in sight, which the page may learn only after this look.
    await readOn[how]({ timeout: 1000 }).catch(() => {});
  }
}
