/** Faults put in on purpose, each with the test that must then fail. They show that those tests can fail. */
export const faults = {
  buffer: {
    about: 'a waiter hears only the answers that come after it began to wait',
    file: 'src/runtime/engine/actor-watchers.ts',
    remove: 'void this.#following.started.then(() => watched.look());',
    caughtBy: ['test/prompts/deciding.test.ts', 'keeps an answer that comes before the asker waits'],
  },
  key: {
    about: "a request's key is no part of its identity",
    file: 'src/runtime/sessions/request.ts',
    remove: 'keyText, ',
    caughtBy: ['test/prompts/deciding.test.ts', 'another key, tool, input, session or kind inherits nothing'],
  },
  claim: {
    about: 'a caller that loses the claim runs the function anyway',
    file: 'src/runtime/sessions/guard.ts',
    remove: "if (receipt?.status !== 'recorded') return claimed;",
    caughtBy: ['test/prompts/guard.test.ts', 'one runs it and the rest get its result'],
  },
  clamp: {
    about: 'a hung wait counts for ever',
    file: 'src/runtime/sessions/human-wait-ledger.ts',
    remove: 'expiresInMs + GRACE_MS',
    insert: 'Infinity',
    caughtBy: ['test/prompts/human-wait.test.ts', 'clamps a hung wait'],
  },
};
