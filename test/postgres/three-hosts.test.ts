import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findPostgres, startPostgres } from '../../scripts/postgres-server.js';
import { open } from '../../src/index.js';
import { startProgram } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';

const ROUNDS = 12;
const OWN_PIDS = ['unshare', '--user', '--map-root-user', '--pid', '--fork', '--mount-proc', '--kill-child'];
const programs = findPostgres();
const canRun = programs !== undefined && spawnSync(OWN_PIDS[0], [...OWN_PIDS.slice(1), 'true']).status === 0;

test.skipIf(!canRun && !process.env.CI)(
  'three hosts share prompts, a conch and a board through a crash and a restart of the server',
  async () => {
    // A server of its own, since it is stopped.
    const server = await startPostgres(programs, ['fsync=off']);
    onTestFinished(() => server.remove());
    const witness = join(scratchFolder(), 'witness');
    const names = ['ada', 'bob', 'cy'];
    const hosts = names.map((name) => {
      const options = { name, home: scratchFolder(), store: server.url, witness, rounds: ROUNDS };
      return startProgram('host', [JSON.stringify(options)], { under: OWN_PIDS });
    });
    const selves = await Promise.all(hosts.map((host) => host.next()));
    expect(selves.map(({ pid }) => pid)).toEqual([1, 1, 1]);
    expect(new Set(selves.map(({ pidNamespace }) => pidNamespace)).size).toBe(3);

    const human = await open({ home: scratchFolder(), store: server.url, onWarning() {} });
    onTestFinished(() => human.close());
    const answers = [];
    const restarts = [];
    const stops = { 3: 'immediate', 8: 'fast' };
    human.events({ after: 0, kind: 'prompt' }).subscribe(({ id, event }) => {
      if (event !== 'raise') return;
      const mode = stops[answers.push(human.prompts.approve(id))];
      // The last round's turns and tasks, and this answer, are under way as it goes down.
      if (mode)
        restarts.push(
          Promise.all(restarts)
            .then(() => server.stop(mode))
            .then(() => server.start()),
        );
    });

    const results = await Promise.all(hosts.map((host) => host.next()));
    await Promise.all(restarts);
    for (const host of hosts) host.send('stop');
    expect(await Promise.all(hosts.map(({ exited }) => exited))).toMatchObject(
      names.map(() => ({ code: 0 })),
    );

    const lines = readFileSync(witness, 'utf8').trimEnd().split('\n');
    const only = (pattern) => lines.filter((line) => pattern.test(line));
    const rounds = Array.from({ length: ROUNDS }, (_, round) => round);
    expect(restarts).toHaveLength(2);
    expect(await Promise.all(answers)).toEqual(rounds.map(() => ({ status: 'recorded' })));
    expect(only(/^call/)).toEqual(rounds.map((round) => `call ${round}`));
    expect(results[0].values.filter((value) => names.includes(value))).toHaveLength(ROUNDS);
    expect(results).toEqual(names.map(() => results[0]));
    expect(only(/^(begins|ends)/).join(' ')).toMatch(
      new RegExp(`^(begins (\\w+) ends \\2 ?){${3 * ROUNDS}}$`),
    );
    expect(only(/^task/).sort()).toEqual(
      names.flatMap((name) => rounds.map((round) => `task ${name}-${round}`)).sort(),
    );
    expect(await human.board().counts()).toMatchObject({ done: 3 * ROUNDS, ready: 0, running: 0 });
  },
);
