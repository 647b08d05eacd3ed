import { deferred } from '../support/runtime.js';
import { identityOf } from './process.js';

/** Commands that start, exit and are gone only when the test says so. They ignore every signal. */
export function fakeChildren() {
  const byJob = new Map();
  let gate = deferred();
  let opened = deferred();

  function newChild({ env }) {
    const [exited, gone] = [deferred(), deferred()];
    const asked = deferred();
    let hasLeftovers = false;
    const child = {
      env,
      leader: identityOf(1000 + byJob.size),
      wasOver: false,
      open: () => opened.resolve(),
      abandon: () => exited.resolve(undefined),
      exit: () => exited.promise,
      neverRan: () => false,
      hasProcesses: async () => hasLeftovers,
      end: () => (asked.resolve(), gone.promise),
      usage: async () => ({ cpuPercent: 0, cpuMs: 0, memoryBytes: 0, processes: 1 }),
      noteStop() {},
      notedStop() {},
      async release() {},
      printedBytes: () => 0,
      readStdout: () => ({ text: '', isWhole: true }),
      readStderr: () => '',

      exitLeavingProcesses(code) {
        hasLeftovers = true;
        exited.resolve(code);
      },
      finish(code) {
        hasLeftovers = false;
        exited.resolve(code);
        gone.resolve();
      },
      finishWhenAsked: (code) => void asked.promise.then(() => child.finish(code)),
    };
    return child;
  }

  return {
    diskIsFull: () => false,
    check() {},
    async start(job, launch) {
      const error = await gate.promise;
      if (error) throw error;
      return byJob.set(job, newChild(launch)).get(job);
    },
    find: async (job) => byJob.get(job),
    logPaths: () => ({ stdout: '', stderr: '' }),

    get latest() {
      return [...byJob.values()].at(-1);
    },
    /** From now on a start succeeds, or fails with `error`. Until then it waits. */
    letStart: (error) => gate.resolve(error),
    nextOpened: () => (opened = deferred()).promise,
    endAll() {
      gate.resolve(new Error('The path is over.'));
      gate = { promise: new Error('The path is over.') };
      for (const child of byJob.values()) child.finish(137);
    },
  };
}
