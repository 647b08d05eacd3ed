import { expect, test } from 'vitest';
import { history } from '../support/runtime.js';
import { openStage } from './stage.js';
import { race } from './starting-gate.js';

const eight = (make) => Array.from({ length: 8 }, (_, n) => make(n));
const nextOfEach = (programs) => Promise.all(programs.map((program) => program.next()));

test('of eight processes that answer at once, one is recorded, and the asker gets that answer', async () => {
  const { hr, home, start } = await openStage();
  const asker = start('asker');
  const { waitingOn: id } = await asker.next();
  const answers = eight((n) => ({ id, verb: n % 2 ? 'deny' : 'approve', by: `human ${n}` }));

  const receipts = await nextOfEach(
    await race(home, () => answers.map((answer) => start('answerer', answer))),
  );

  const winners = answers.filter((_, n) => receipts[n].status === 'recorded');
  expect(winners).toHaveLength(1);
  const [winner] = winners;
  const receiptFor = (answer) =>
    answer === winner ? 'recorded' : answer.verb === winner.verb ? 'duplicate' : 'conflict';
  expect(receipts).toEqual(answers.map((answer) => ({ status: receiptFor(answer) })));
  expect(await asker.next()).toEqual({
    id,
    status: winner.verb === 'approve' ? 'approved' : 'denied',
    by: winner.by,
    replayed: false,
  });
  const [, ...journalled] = await history(hr, { id });
  expect(Object.fromEntries(journalled.map(({ by, receipt }) => [by, receipt]))).toEqual(
    Object.fromEntries(answers.map((answer) => [answer.by, receiptFor(answer)])),
  );
});

test('of eight processes that claim an approved call at once, one runs it, and all get its result', async () => {
  const { hr, home, start, runs } = await openStage();
  const callers = eight(() => start('caller'));
  const [{ id }] = await nextOfEach(callers);
  // Frozen, so that none can claim between the approval and the closing of the gate.
  for (const { child } of callers) child.kill('SIGSTOP');
  await hr.prompts.approve(id, { by: 'ada' });

  await race(home, () => {
    for (const { child } of callers) child.kill('SIGCONT');
    return callers;
  });
  const outcomes = await nextOfEach(callers);

  expect(runs()).toHaveLength(1);
  const [ranIn] = runs();
  expect(outcomes).toEqual(
    callers.map(({ child }) => ({
      id,
      status: 'succeeded',
      value: { ranIn },
      by: 'ada',
      replayed: child.pid !== ranIn,
    })),
  );
});

test('eight processes that make the same request at once share one prompt', async () => {
  const { hr, home, start } = await openStage();

  const opened = await nextOfEach(await race(home, () => eight(() => start('caller'))));

  const prompts = await hr.prompts.list();
  expect(prompts).toHaveLength(1);
  expect(opened.map(({ id }) => id)).toEqual(eight(() => prompts[0].id));
  expect(opened.filter(({ replayed }) => !replayed)).toHaveLength(1);
});
