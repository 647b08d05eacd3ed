import { pick } from '../workload/agent.js';

/** The `Workspaces` port of one process, on a disk that all hosts share. Git takes time, and sometimes fails. */
export function workspacesOf(world, process) {
  const roll = (sides) => process.roll(sides);
  const runGit = () =>
    new Promise((resolve) => process.after(pick(roll, [0, 0, 1, 3]) * world.terms.beatMs, resolve));
  let merges = 0;
  return {
    prepare: async () => '/',
    placeOf: () => ({ folder: '/' }),
    isHere: () => true,
    lineAfterCheck() {},
    async tipOf() {},
    async save({ title }) {
      await runGit();
      if (roll(8) === 0) throw new Error('It left a stash.');
      return { commit: title, isEmpty: false };
    },
    async merge(tasks) {
      const due = tasks.filter(({ mergedInto }) => !mergedInto);
      const deeds = due.map(({ title }) => ({ begins: `${process.name}/merge#${++merges}`, subject: title }));
      for (const deed of deeds) world.note(process, { verb: 'gitMerge', ...deed });
      await runGit();
      const result =
        roll(4) === 0
          ? { status: 'conflict', reason: 'They conflict.' }
          : { status: 'merged', tasks: due.map(({ id, title }) => ({ id, into: 'main', commit: title })) };
      for (const { begins } of deeds)
        world.note(process, { ends: begins, result: { status: result.status } });
      return result;
    },
  };
}
