import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dice } from '../support/dice.js';
import { Witness } from '../witness/witness.js';
import { pick } from '../workload/agent.js';
import { openNotebook } from './notebook.js';
import { terms } from './terms.js';

const VICTIMS_AT_ONCE = 4;
/** A life is measured in notes, so that a slow machine kills in the midst of work too. */
const MOST_NOTES_IN_A_LIFE = 40;
/** Where a death matters most. A life that aims at one of these does only its kind of work, and ends as that begins. */
const AIMS = [
  { verb: 'run', theme: 'calls' },
  { verb: 'speak', theme: 'conch' },
  { verb: 'work', theme: 'jobs' },
  { verb: 'attempt', theme: 'board' },
  { verb: 'activity', theme: 'trees' },
  { verb: 'take', theme: 'trees' },
];
const LOOK_EVERY_MS = 250;
/** The last process finishes and audits all that the kills have left, so it gets `hangMs` for each so many of them. */
const KILLS_PER_HANG = 200;

/**
 * Kills real processes at random while they do all kinds of work on one store. One more is never killed, so
 * that a hang has time to show. `program` is the built `soak-agent`, and `home` is an empty folder.
 */
export async function soak({
  program,
  home,
  store = join(home, 'handraise.db'),
  kills,
  seed,
  hangMs = 60_000,
}) {
  const path = join(home, 'notebook');
  const notebook = openNotebook(path);
  const witness = new Witness(terms);
  // With certificates named, Node reads them all at each start. A file needs none.
  const certificates = store.includes('://') ? {} : { NODE_EXTRA_CA_CERTS: '' };
  const env = { ...process.env, ...certificates, HANDRAISE_STORE: store };
  const children = new Map();
  const reached = {};
  const count = (what) => (reached[what] = (reached[what] ?? 0) + 1);
  let started = 0;
  let killsLeft = kills;
  const windUpMs = hangMs * Math.max(1, kills / KILLS_PER_HANG);
  const limitOf = ({ verb, subject }) => (verb === 'audit' || subject === 'windUp' ? windUpMs : hangMs);

  function start(options) {
    const name = `p${++started}`;
    const command = ['sh', resolve('test/soak/command.sh'), path];
    const settings = JSON.stringify({ name, seed, home, notebook: path, command, ...options });
    const child = spawn(process.execPath, [program, settings], { env, stdio: ['pipe', 'pipe', 'inherit'] });
    const life = { name, child, isDoomed: false, isStopping: false, dueAt: Date.now() + hangMs };
    children.set(name, life);
    life.ended = once(child, 'exit').then(([code, signal]) => {
      children.delete(name);
      if (life.isDoomed ? signal !== 'SIGKILL' : code !== 0 || !life.isStopping)
        notebook.note(name, { surprise: `It ended by itself, with ${signal ?? code}.` });
      if (life.isDoomed) notebook.note(name, { fate: 'dead' });
    });
    life.ripe = Promise.race([once(child.stdout, 'data'), life.ended]).then(() => (life.dueAt = Infinity));
    return life;
  }

  function kill(life) {
    life.isDoomed = true;
    notebook.note(life.name, { fate: 'doomed' });
    life.child.kill('SIGKILL');
    return life.ended;
  }

  async function stop(life, mostMs = hangMs) {
    await life.ripe;
    life.isStopping = true;
    life.dueAt = Date.now() + mostMs;
    life.child.stdin.end();
    await life.ended;
  }

  async function killAgainAndAgain(roll) {
    while (killsLeft-- > 0 && !witness.broken) {
      const { verb, theme } = roll(2) === 0 ? pick(roll, AIMS) : {};
      const ripeAt = { verb, notes: verb ? 3 * MOST_NOTES_IN_A_LIFE : roll(MOST_NOTES_IN_A_LIFE) };
      const victim = start({ restBeats: 0, theme, ripeAt });
      // Some die while they start, or open the store.
      await (roll(12) === 0 ? sleep(roll(300)) : victim.ripe.then(() => sleep(roll(20))));
      await kill(victim);
      count('kills');
    }
  }

  function readNotes() {
    for (const note of notebook.newNotes()) {
      const cutShort = note.fate === 'doomed' ? witness.record.live().filter(({ by }) => by === note.by) : [];
      for (const verb of new Set(cutShort.map((deed) => deed.verb))) count(`kills during ${verb}`);
      if (note.begins) count(`deeds of ${note.verb}`);
      witness.hear(note);
    }
  }

  function watchForHangs() {
    readNotes();
    const now = Date.now();
    // A dispatcher that drains may rightly go on for as long as new tasks come.
    const overdue = witness.record
      .live()
      .find((deed) => deed.subject !== 'dispatch' && now - deed.at > limitOf(deed));
    if (overdue || [...children.values()].some(({ dueAt }) => now > dueAt)) {
      witness.expectAllEnded();
      witness.breach('all work ends', 'A process makes no progress, or does not exit.');
    }
    if (witness.broken) for (const life of children.values()) void kill(life);
  }

  const watchdog = setInterval(watchForHangs, LOOK_EVERY_MS);
  const survivor = start({ restBeats: 8 });
  await Promise.all(
    Array.from({ length: VICTIMS_AT_ONCE }, (_, n) => killAgainAndAgain(dice(`${seed}/${n}`))),
  );
  await stop(survivor);
  if (!witness.broken) await stop(start({ windsUp: true }), windUpMs);
  clearInterval(watchdog);
  readNotes();
  witness.expectAllEnded();
  if (!witness.record.all('audit').some(({ result }) => result))
    witness.breach('all work ends', 'The store was never audited.');
  notebook.close();
  return { broken: witness.broken, reached };
}
