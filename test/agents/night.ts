// A desk whose project has a first commit, with ways to run a dispatcher on it and to follow its tasks.
import { join } from 'node:path';
import { expect } from 'vitest';
import { AGENTS, write } from './agents.js';
import { openDesk } from './desk.js';

export async function openNight(name, { connect = false, ...options } = {}) {
  const desk = await openDesk(name, { connect, ...options });
  const { writes, calls, asks } = AGENTS[name];
  const board = desk.hr.board();
  desk.git('config', 'user.name', 'Ann');
  desk.git('config', 'user.email', 'ann@example.com');
  write(join(desk.project, 'README.md'), '# Shop\n');
  desk.git('add', '.');
  desk.git('commit', '-qm', 'Begin');
  // Only a subscription's limit has a time at which it resets.
  if (name === 'claude')
    Object.assign(desk.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy' });
  // As it is by default, so that no new worktree is trusted.
  if (name === 'gemini')
    desk.edit('.gemini/settings.json', (text) => text.replace('"enabled": false', '"enabled": true'));
  const heard = {};

  return {
    ...desk,
    board,
    calls,
    /** By a task's key, all that the model was told in that task's latest conversation. */
    heard,
    /** Loads the plan in worktrees. Each task has the `script` that the model plays for it. */
    async load(plan) {
      const tasks = Object.entries(plan).map(([key, { script: _script, ...task }]) => ({
        key,
        title: `Build the ${key} part`,
        workspace: { worktree: 'shop' },
        ...task,
      }));
      write(join(desk.root, 'plan.json'), { tasks });
      expect(await desk.handraise('task', 'load', '../plan.json')).toMatchObject({ code: 0 });
      desk.model.script = (all) => {
        const [, key] = /(?<!#)# Build the (\w+) part/.exec(all);
        heard[key] = all;
        return plan[key].script;
      };
    },
    /** Most agents want a file's whole path, which is known only once the task has its worktree. */
    writes: (key, file) => async () => writes(join(board.workspaceOf(await board.get(key)).folder, file)),
    /** A command that it asks about, and that makes this file beside the project. */
    reachesOut: (file) => asks(`node -e "fs.appendFileSync('${join(desk.root, file)}', 'ran')"`),
    completes: (summary) => [calls('complete_task', { summary }), 'I have reported.'],
    /** Waits until the task is like this, and gives it. */
    becomes: async (key, like) => {
      await expect.poll(() => board.get(key)).toMatchObject(like);
      return board.get(key);
    },
    configure: (config) => write(join(desk.home, '.handraise/config.yaml'), config),
  };
}
