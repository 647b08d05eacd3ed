import { isRecorded } from './record.js';

/** The promises of the board. Each subject is a task's key, and `KEY/child` comes after `KEY`. */
export function judgeBoard({ record, terms, breach }) {
  const mayHave = (verb, task, since) => record.mayHaveActed(verb, task, since).length > 0;

  const mayBeDone = (task) =>
    mayHave('complete', task) ||
    mayHave('accept', task) ||
    record.all('attempt', task).some(({ result }) => result?.endedWell);

  /** A human's accept stands in for the check of a task that was claimed with no dispatcher. */
  function expectChecked(task) {
    const passed = record.all('check', task).some(({ result }) => result?.endedWell);
    if (task.startsWith('checked') && !passed && !mayHave('accept', task))
      breach('done work has passed its check', `${task} is done, and no check of it has passed.`);
  }

  /** The block that was recorded before this deed began, and that no human has touched since. */
  const blockBefore = ({ began }, task) =>
    [...record.all('raiseHand', task), ...record.all('block', task)].find(
      (block) =>
        isRecorded(block) &&
        block.ended < began &&
        !mayHave('unblock', task, block) &&
        !mayHave('cancel', task),
    );

  /** Nobody can end a claimer, so one that a human has overruled is only given time. */
  function mayBeOverruled({ claim, subject }) {
    const asked = record.get(claim);
    return asked && mayHave('block', subject, asked) && record.msSince(asked) >= terms.windDownMs;
  }

  function attempt(deed) {
    const { id, subject: task } = deed;
    const [parent, isChild] = task.split('/');
    if (isChild && !mayBeDone(parent)) breach('parents come first', `${id} began before ${parent} was done.`);
    if (isChild) expectChecked(parent);

    // A lost attempt blocks its task, unless it had reported, so it takes a human to start another beside it.
    const wasGivenUp =
      record.mayHaveLostOwner(terms.leaseMs) &&
      (['unblock', 'fail', 'requestReview', 'pause'].some((verb) => mayHave(verb, task)) ||
        (mayHave('complete', task) && record.all('check', task).length > 0));
    const rival = record.live('attempt').find((other) => other !== deed && other.subject === task);
    if (rival && !wasGivenUp && !mayBeOverruled(rival) && !mayBeOverruled(deed))
      breach('a task has one worker', `${id} began while ${rival.id} worked on ${task}.`);

    // A dispatcher's worker may still start when a human has blocked the task since the claim.
    const block = blockBefore(record.get(deed.claim) ?? deed, task);
    if (block && !wasGivenUp && (deed.claim || block.verb === 'raiseHand'))
      breach('a block sticks', `${id} began after ${block.id} had blocked ${task}.`);
  }

  function look(deed) {
    for (const { key, state, isMerged, block: { kind } = { kind: state } } of deed.result.tasks) {
      const block = blockBefore(deed, key);
      if (block && kind !== 'forHuman')
        breach('a block sticks', `${block.id} blocked ${key}, which is ${kind}.`);
      if (state === 'done' && !mayBeDone(key)) breach('an outcome is true', `${key} is done, by nobody.`);
      if (state === 'done') expectChecked(key);
      if (isMerged && !record.all('gitMerge', key).some(({ result }) => result?.status === 'merged'))
        breach('an outcome is true', `${key} shows as merged, and git has not merged it.`);
    }
  }

  function gitMerge(deed) {
    const { id, subject: task } = deed;
    expectChecked(task);
    const rival = record.live('gitMerge').find((other) => other !== deed && other.subject === task);
    if (rival && !record.mayHaveLostOwner(terms.leaseMs))
      breach('a task has one merge at a time', `${id} began while ${rival.id} merged ${task}.`);
  }

  const noteIfOver = (report) =>
    (report.isOver = record.all('attempt', report.subject).some(({ number }) => number > report.number));

  function judgeReport({ id, isOver, result: { status } }) {
    if (isOver && status !== 'stale')
      breach('a former worker changes nothing', `${id} got "${status}" after the next attempt had begun.`);
  }

  const forEachReport = (judge) => ({
    complete: judge,
    fail: judge,
    raiseHand: judge,
    requestReview: judge,
    pause: judge,
  });
  return {
    begins: { attempt, gitMerge, ...forEachReport(noteIfOver) },
    ends: { look, audit: look, ...forEachReport(judgeReport) },
  };
}
