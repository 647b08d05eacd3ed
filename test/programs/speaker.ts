// Takes the conch, does one errand in its turn, and stays until its input ends. It never releases.
import { open } from '../../src/index.js';
import { options, say } from '../support/inside-program.js';

const { home, name, errand = 'speak', expiresIn = '1d', skip, stays = true } = options;
// Far longer than any test, so that only a death can explain a turn that ends, and a timer shows as a hang.
const config = { conch: { wait: '1d', lease: '1d', remoteLease: '1d', hold: '1d', longestTurn: '1d' } };
const hr = await open({ home, config });
const { turn } = await hr.conch().acquire(name, { skip });

const errands = {
  speak: async () => ({}),
  hold: () => turn.hold(),
  mark: () => turn.markAwaitingHuman({ expiresIn }),
  ask: async () => ({
    id: (await hr.session(name).raise({ title: 'Ship it?', conch: 'default', expiresIn })).id,
  }),
};

say({ token: turn.token, skipped: turn.skipped, ...(await errands[errand]()) });
if (stays) process.stdin.resume();
