/** The promises of jobs. The subject of a `work` is its job's id, and that of a `result` is its run's. */
export function judgeJobs({ record, terms, breach }) {
  const workOfStart = new Map();

  function work(deed) {
    const { id, subject, start, pool } = deed;
    if (workOfStart.has(start)) breach('a job starts once', `${start} ran again as ${id}.`);
    workOfStart.set(start, deed);
    const others = record.live('work').filter((other) => other !== deed);
    const rival = others.find((other) => other.subject === subject);
    if (rival && !record.mayHaveLostOwner(terms.leaseMs))
      breach('jobs with one id never overlap', `${id} began while ${rival.id} ran.`);
    if (others.filter((other) => other.pool === pool).length >= terms.poolSize)
      breach('a pool keeps its bound', `${id} began with every slot taken.`);
  }

  function result(deed) {
    const { status, cause } = deed.result;
    const done = workOfStart.get(deed.start);
    if (deed.start && status === 'succeeded' && !done?.result?.endedWell)
      breach('an outcome is true', `${deed.start} succeeded, and its work did not.`);
    if (done && cause !== 'lost' && record.live('work').includes(done))
      breach('an outcome is true', `${deed.start} settled while ${done.id} ran.`);
    const other = record
      .all('result', deed.subject)
      .find((read) => read.result && read.result.cause !== cause);
    if (other) breach('a job settles once', `${deed.id} read "${cause}", and ${other.id} did not.`);
  }

  return { begins: { work }, ends: { result } };
}
