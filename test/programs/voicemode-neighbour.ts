// One of our processes, beside voicemode. Each line of input is [verb, ...arguments], and gets one line back.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { open } from '../../src/index.js';
import { options, say } from '../support/inside-program.js';

const { home, session, witness, voicemode = true } = options;
const hr = await open({ home, config: { conch: { voicemode } } });
let turn;

const verbs = {
  async acquire() {
    ({ turn } = await hr.conch().acquire(session));
    return turn.token;
  },
  turn: (act, ...args) => turn[act](...args),
  ask: (question) =>
    new Promise((resolve) => {
      const request = { title: 'Deploy?', conch: 'default', ...question, onOpen: ({ id }) => resolve(id) };
      void hr.session(session).ask(request);
    }),
  approve: (id) => hr.prompts.approve(id),
  addons: () => process.report.getReport().sharedObjects.filter((path) => path.endsWith('.node')),
  async takeTurns(turns) {
    for (let taken = 0; taken < turns; taken++) {
      await hr.conch().withTurn(session, async () => {
        appendFileSync(witness, `+${session}\n`);
        await nextTurn();
        appendFileSync(witness, `-${session}\n`);
      });
    }
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [verb, ...args] = JSON.parse(line);
  say((await verbs[verb](...args)) ?? null);
}
