// Behaves towards the lock file, the queue and the grant as a voicemode process does, with a real flock.
// Unlike voicemode it checks the inode and unlinks first, so that an overlap in a test can only be our fault.
// Each line of input is [verb, ...arguments], and gets one line back.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setImmediate as nextTurn, setTimeout as pause } from 'node:timers/promises';
import { flockSync } from 'fs-ext-extra-prebuilt';
import { options, say } from '../support/inside-program.js';

const { session, witness } = options;
const [lock, queue, counter, grant] = ['conch', 'conch.queue.d', 'conch.queue.seq', 'conch.grant'].map(
  (name) => join(process.env.HOME, '.voicemode', name),
);
fs.mkdirSync(queue, { recursive: true });
let fd;
let place;

function attempt(call) {
  try {
    return call();
  } catch {
    return undefined;
  }
}
const read = (path) => attempt(() => JSON.parse(fs.readFileSync(path, 'utf8')));
const remove = (path) => fs.rmSync(path, { force: true });
const runs = (pid) => attempt(() => process.kill(pid, 0));
const openToLock = (path) => fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_CREAT);

function replace(path, json) {
  fs.writeFileSync(`${path}.${process.pid}.tmp`, JSON.stringify(json));
  fs.renameSync(`${path}.${process.pid}.tmp`, path);
}

function rewrite(file, text) {
  fs.ftruncateSync(file, 0);
  fs.writeSync(file, text, 0);
}

const localTime = (inMs = 0) => new Date(Date.now() + inMs).toLocaleString('sv').replace(' ', 'T');

function hasPassed(time, byMs = 0) {
  if (!/^[\d-]+T[\d:.]+$/.test(time)) throw new TypeError(`${time} is not a local time`);
  return Date.now() > new Date(time).getTime() + byMs;
}

function stamp(fields) {
  const payload = { pid: process.pid, agent: 'converse', session_id: session, acquired: localTime() };
  rewrite(fd, JSON.stringify({ ...payload, held: false, expires: null, ...fields }));
}

function unlock() {
  if (fd !== undefined) fs.closeSync(fd);
  fd = undefined;
}

const waiters = () =>
  fs
    .readdirSync(queue)
    .filter((name) => name.endsWith('.json'))
    .sort()
    .map((name) => read(join(queue, name)))
    .filter((waiter) => waiter && runs(waiter.pid));

function grantee() {
  const granted = read(grant)?.session_id;
  return waiters().find(({ session_id }) => session_id === granted)?.session_id;
}

const verbs = {
  tryAcquire() {
    const found = read(lock);
    if (found) {
      const isStale =
        !runs(found.pid) || (found.held ? hasPassed(found.expires) : hasPassed(found.acquired, 300_000));
      if (isStale) remove(lock);
      else if (found.held && found.pid !== process.pid) return false;
    }
    if ((grantee() ?? session) !== session) return false;
    fd = openToLock(lock);
    try {
      flockSync(fd, 'exnb');
      if (fs.statSync(lock).ino !== fs.fstatSync(fd).ino) throw new Error('The file was replaced.');
    } catch {
      unlock();
      return false;
    }
    stamp({});
    if (read(grant)?.session_id === session) remove(grant);
    if (place) remove(place);
    place = undefined;
    return true;
  },
  join() {
    const file = openToLock(counter);
    flockSync(file, 'ex');
    const seq = Number(fs.readFileSync(file, 'utf8')) + 1;
    rewrite(file, String(seq));
    fs.closeSync(file);
    place = join(queue, `${String(seq).padStart(6, '0')}-${session}.json`);
    replace(place, { session_id: session, seq, pid: process.pid, mode: 'wait' });
    return seq;
  },
  hold(fields) {
    stamp({ held: true, expires: localTime(3_600_000), ...fields });
    unlock();
  },
  awaitHuman: () => verbs.hold({ awaiting_human_response: true, response_deadline: localTime(3_600_000) }),
  release() {
    remove(lock);
    unlock();
    const [next] = waiters();
    if (next && !grantee())
      replace(grant, { session_id: next.session_id, seq: next.seq, granted_at: localTime() });
  },
  /** What `voicemode conch release` does to anyone's lock. */
  clear: () => remove(lock),
  /** Locks the file, and leaves this text in it. */
  lockWith(text) {
    fd = openToLock(lock);
    flockSync(fd, 'exnb');
    rewrite(fd, text);
  },
  unlock,
  /** Returns how many of its tries failed. */
  rush(tries) {
    const tryOnce = () => verbs.tryAcquire() && (verbs.hold(), verbs.tryAcquire()) && (verbs.release(), true);
    return Array.from({ length: tries }, tryOnce).filter((succeeded) => !succeeded).length;
  },
  async takeTurns(turns) {
    for (let turn = 0; turn < turns; turn++) {
      verbs.join();
      while (!verbs.tryAcquire()) await pause(5);
      fs.appendFileSync(witness, `+${session}\n`);
      await nextTurn();
      fs.appendFileSync(witness, `-${session}\n`);
      verbs.release();
    }
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [verb, ...args] = JSON.parse(line);
  say((await verbs[verb](...args)) ?? null);
}
