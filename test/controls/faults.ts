/**
 * Faults put in on purpose, to show that the checks can fail. The simulation must find that a fault `breaks`
 * that promise, in histories that dwell on its `theme` and have only the faults that it shows `under`.
 * A fault that it cannot see names the test it is `caughtBy`.
 */
export const faults = {
  buffer: {
    about: 'a waiter hears only the answers that come after it began to wait',
    file: 'src/runtime/engine/actor-watchers.ts',
    remove: 'void this.#following.started.then(() => watched.look());',
    theme: 'calls',
    breaks: 'all work ends',
  },
  poll: {
    about: "nobody looks for an owner's death, which rings no bell",
    file: 'src/runtime/engine/poller.ts',
    remove: 'this.#probeOwners();',
    theme: 'jobs',
    under: ['kill'],
    breaks: 'all work ends',
  },
  key: {
    about: "a request's key is no part of its identity",
    file: 'src/runtime/prompts/request.ts',
    remove: 'keyText, ',
    theme: 'calls',
    breaks: 'a prompt belongs to one request',
  },
  claim: {
    about: 'a caller that loses the claim runs the function anyway',
    file: 'src/runtime/prompts/guard.ts',
    remove: "if (receipt?.status !== 'recorded') return claimed;",
    theme: 'calls',
    breaks: 'no call runs twice',
  },
  clamp: {
    about: 'a hung wait counts for ever',
    file: 'src/base/limits.ts',
    remove: 'expiresInMs + GRACE_MS',
    insert: 'Infinity',
    caughtBy: ['test/prompts/human-wait.test.ts', 'clamps a hung wait'],
  },
  approval: {
    about: 'a prompt that nobody answers is approved',
    file: 'src/machines/prompt/machine.ts',
    remove: "expiry: { target: 'expired'",
    insert: "expiry: { target: 'approved'",
    theme: 'calls',
    breaks: 'only what was approved runs',
  },
  decision: {
    about: 'a denial gets its receipt, and is not kept',
    file: 'src/machines/prompt/machine.ts',
    remove: /(?<=pending: \{.*)deny: \{ target: 'denied', .*?\},/s,
    insert: "deny: { target: 'expired', actions: recorded },",
    theme: 'calls',
    breaks: 'no decision is lost',
  },
  token: {
    about: "a mark needs no token, so a former holder can mark its successor's turn",
    file: 'src/machines/conch/setup.ts',
    remove: "'token' in event &&",
    insert: "event.type === 'mark' || event.type === 'promptOpened' || 'token' in event &&",
    theme: 'conch',
    breaks: 'a former holder changes nothing',
  },
  floor: {
    about: 'whoever asks for the conch enters the turn that is live',
    file: 'src/machines/conch/setup.ts',
    remove: "'token' in event &&",
    insert: "event.type === 'request' || 'token' in event &&",
    theme: 'conch',
    breaks: 'no second holder',
  },
  orphan: {
    about: 'a command is taken for dead when its supervisor dies',
    file: 'src/machines/job/setup.ts',
    remove: 'context.child !== undefined',
    insert: 'false',
    theme: 'jobs',
    under: ['kill'],
    breaks: 'jobs with one id never overlap',
  },
  lingering: {
    about: 'a task can be claimed while its last worker lives',
    file: 'src/machines/task/machine.ts',
    remove: "guard: 'noWorkerIsLeft', ",
    theme: 'board',
    breaks: 'a task has one worker',
  },
  stickiness: {
    about: "a human's block cools down, as a breaker does",
    file: 'src/machines/task/machine.ts',
    remove: 'forHuman: {',
    insert:
      "forHuman: { after: { coolDown: { target: '#task.todo', actions: ['clearBlock', spend('recoveries')] } },",
    theme: 'board',
    breaks: 'a block sticks',
  },
};
