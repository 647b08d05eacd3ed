// Imports the package, and says what that left behind in the process.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { say } from '../support/inside-program.js';

const listeners = () =>
  process.eventNames().map((name) => `${String(name)} × ${process.listenerCount(name)}`);

const before = listeners();
const { open } = await import('../../src/index.js');
await nextTurn();
const { sharedObjects, libuv } = process.report.getReport();
say({
  imported: typeof open,
  listeners: listeners().filter((listener) => !before.includes(listener)),
  addons: sharedObjects.filter((path) => path.endsWith('.node')),
  watchers: libuv.filter(({ type, is_active }) => is_active && ['fs_event', 'signal'].includes(type)),
});
