/** The promises of consumers. The subject of a `handle` is its event's session. */
export function judgeConsumers({ record, terms, breach }) {
  const isClosing = ({ by }) => record.all('act', 'close').some((close) => close.by === by);

  function handle({ id, subject: session }) {
    // A runner that was given up for lost may go on at any later time.
    if (record.mayHaveLostOwner(terms.leaseMs)) return;
    const other = record
      .live('handle')
      .find((one) => one.id !== id && one.subject === session && !isClosing(one));
    if (other) breach('a session is handled in turn', `${id} began while ${other.id} had ${session}.`);
  }

  function audit({ result: { consumed } }) {
    const handledAt = new Map();
    for (const { seq, session } of consumed) {
      const tries = record.all('handle', session).filter((one) => one.seq === seq);
      const ends = tries.filter(({ result }) => result).map(({ ended }) => ended);
      if (ends.length === 0)
        return breach('no event is missed', `Nothing handled event ${seq}, of ${session}.`);
      if (tries[0].began < (handledAt.get(session) ?? 0))
        breach(
          'a session is handled in turn',
          `${tries[0].id} took event ${seq} before an earlier one was handled.`,
        );
      handledAt.set(session, Math.min(...ends));
    }
  }

  return { begins: { handle }, ends: { audit } };
}
