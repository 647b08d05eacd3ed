const NOTHING_RAN = new Set(['denied', 'expired', 'cancelled']);
/** `left` and `unheard` only keep a guarded call in mind. Nobody can take such a call back. */
const AT_REST = new Set(['done', 'failed', 'stopped', 'left', 'unheard']);
const NOT_ENDED = new Set(['approved', 'unknown']);
const YET_TO_RUN = new Set(['queued', 'pending']);

/** The promises of users' machines. The subject of an `activity` or a `take` is one entry of a state. */
export function judgeTrees({ record, terms, breach }) {
  /** Whether its process may have gone without storing its result. */
  const mayBeLost = (run) =>
    !record.isAlive(run) || record.all('act', 'close').some(({ by }) => by === run.by);

  function activity(deed) {
    const { id, subject: entry, key } = deed;
    const earlier = record.all('activity', entry).slice(0, -1);
    if (earlier.some((run) => run.key !== key))
      breach('an activity has one runner', `${id} has another key than the first try of ${entry}.`);
    // A runner that was given up for lost may begin, or go on, at any later time.
    if (record.mayHaveLostOwner(terms.leaseMs)) return;
    const [taken] = record.all('take', entry);
    const kept = earlier.find((run) => !mayBeLost(run));
    const finished = (earlier.some(({ result }) => result) && taken) || (kept?.result && kept);
    if (finished) breach('a finished activity never runs again', `${id} began after ${finished.id}.`);
    if (kept) breach('an activity has one runner', `${id} began, and the process of ${kept.id} lives.`);
  }

  function take({ id, subject: entry }) {
    if (record.all('take', entry).length > 1)
      breach('a result is delivered once', `${id} took a second result for ${entry}.`);
  }

  /** The numbers must count up from 1, to `least` or beyond. */
  function judgeMessages({ name, heard, waiting }, from, least = 0, most = Infinity) {
    const numbers = heard[from] ?? [];
    const how = `${name} has [${numbers.join()}] from ${from}`;
    if (new Set(numbers).size < numbers.length || numbers.length > most)
      breach('no message is handled twice', `${how}.`);
    if (numbers.length < least) breach('no message is lost', `${how}, who sent ${least}.`);
    if (numbers.some((number, index) => number < numbers[index - 1]))
      breach('messages keep their order', `${how}.`);
    // If the missing one still waits, the audit will say what became of it.
    if (!waiting && numbers.some((number, index) => number !== index + 1))
      breach('no message is lost', `${how}.`);
  }

  function judgeResult(actor, { takenBy, entry, asked, called, status, value, sent, error }, titles) {
    const source = asked ? titles.get(asked) : entry;
    if (source && source !== takenBy)
      breach('a result is delivered once', `${takenBy} took the result of ${source}.`);
    if (sent !== undefined) judgeMessages(actor, entry, sent, sent);
    const runs = called
      ? record.all('run').filter(({ prompt }) => prompt === called)
      : record.all('activity', takenBy);
    if (value !== undefined && !runs.some(({ id }) => id === value))
      breach('an outcome is true', `${takenBy} took a value that no run gave.`);
    if (called && NOTHING_RAN.has(status) && runs.length > 0)
      breach('an outcome is true', `${takenBy} was told "${status}", and ${runs[0].id} ran.`);
    if (error && !/^It failed|^A step stumbled|process/.test(error))
      breach('nothing else goes wrong', `${takenBy} took the error "${error}".`);
  }

  function judgeStops({ actors, activities, requests }) {
    const ended = new Set(actors.filter(({ status }) => status !== 'active').map(({ id }) => id));
    const followed = new Map(activities.map((one) => [one.follows, one]));
    const left = [
      ...actors.filter(
        ({ parent, status, waiting }) => ended.has(parent) && (status === 'active' || waiting),
      ),
      ...activities.filter(({ parent, state }) => ended.has(parent) && !AT_REST.has(state)),
      ...requests.filter(({ id, state }) => ended.has(followed.get(id)?.parent) && YET_TO_RUN.has(state)),
    ];
    for (const { id, state, status } of left)
      breach('a stop reaches all below', `${id} is ${state ?? status}, under an actor that has ended.`);
  }

  function survey({ result }) {
    const titles = new Map(result.requests.map(({ id, title }) => [id, title]));
    for (const actor of result.actors) {
      for (const from of Object.keys(actor.heard)) judgeMessages(actor, from);
      for (const one of actor.results ?? []) judgeResult(actor, one, titles);
    }
    judgeStops(result);
  }

  /** By now every tree has ended, and no message waits. */
  function audit({ result: { trees } }) {
    survey({ result: trees });
    const ledgers = trees.actors.filter(({ entries }) => entries === undefined);
    const all = { name: 'the ledger', heard: Object.assign({}, ...ledgers.map(({ heard }) => heard)) };
    for (const { name, entries } of trees.actors) if (entries) judgeMessages(all, name, entries, entries);
    for (const { id } of record.all('stream')) {
      const sends = record.all('send', id);
      const last = sends.findLast(({ result }) => result)?.number ?? 0;
      judgeMessages(all, id, last, sends.at(-1)?.number ?? 0);
    }
    // A try that a human allowed, and that nobody ran, may have just become `unknown` again.
    const open = new Set(trees.requests.filter(({ state }) => NOT_ENDED.has(state)).map(({ id }) => id));
    for (const { id, state, follows } of trees.activities)
      if (state === 'left' && !open.has(follows))
        breach('a stop reaches all below', `${id} still waits for a call that has ended.`);
  }

  return { begins: { activity, take }, ends: { survey, audit } };
}
