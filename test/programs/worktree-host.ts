// Drains the board, and says which signals then have a handler.
import { open } from '../../src/index.js';
import { options, say } from '../support/inside-program.js';

const hr = await open({ home: options.home });
const { counts } = await hr.board().work({ handler: () => 'Done.', drain: true });
say({ done: counts.done, handled: process.eventNames().filter((name) => String(name).startsWith('SIG')) });
await hr.close();
