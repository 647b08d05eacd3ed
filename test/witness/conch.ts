import { isRecorded } from './record.js';

/** The promises of the conch. The subject of a `speak`, and of each act of a turn, is the turn's token. */
export function judgeConch({ record, terms, breach }) {
  let highestToken = 0;
  let marks = [];
  let questions = [];

  const wasForced = (since) => record.mayHaveActed('oust', 'force', since).length > 0;

  /** A holder hears of a loss a moment after its successor has begun, so only the cause can be judged. */
  function mayHaveLost({ subject: token }) {
    const asked = record.get(record.all('speak', token)[0].acquire);
    const wasHindered = record.mayHaveActed('fault', undefined, asked).length > 0;
    return (
      record.mayHaveActed('oust', undefined, asked).length > 0 ||
      record.msSince(asked) >= (wasHindered ? terms.leaseMs : terms.longestTurnMs)
    );
  }

  /** A holder's own process and session may come in again while a human is awaited. */
  const mayShare = ({ subject, session }) =>
    record.mayHaveActed('mark', subject).length > 0 ||
    record.all('request').some((request) => request.isSpoken && request.session === session);

  const markStands = (mark) =>
    record.msSince(mark) < terms.markMs &&
    record.mayHaveActed('resolve', mark.subject, mark).length === 0 &&
    !wasForced(mark);

  function questionStands({ subject, call }) {
    const requests = record.all('request', call);
    return (
      record.msSince(requests[0]) < terms.expiryMs &&
      record.mayHaveActed('answer', subject).length === 0 &&
      !requests.some(({ mayWithdraw }) => mayWithdraw) &&
      !wasForced(requests[0])
    );
  }

  function speak(speech) {
    const { id, subject: token, session } = speech;
    highestToken = Math.max(highestToken, token);
    const [first] = record.all('speak', token);
    if (first.by !== speech.by || first.session !== session)
      breach('no second holder', `${id} was let into the turn of ${first.id}.`);
    for (const other of record.live('speak').filter((one) => one !== speech)) {
      const earlier = other.subject < token ? other : speech;
      if (!(other.subject === token ? mayShare(speech) : mayHaveLost(earlier)))
        breach('no second holder', `${id} began while ${other.id} spoke.`);
    }

    marks = marks.filter(markStands);
    questions = questions.filter(questionStands);
    const { began } = record.get(speech.acquire);
    const awaited =
      marks.find((mark) => mark.subject < token) ??
      questions.find((question) => question.session !== session && question.began < began);
    if (awaited) breach('nobody talks over a human', `${id} began while ${awaited.id} awaited one.`);
  }

  const noteIfOver = (act) => (act.isOver = act.subject < highestToken);

  function judgeAct(act) {
    const { status, wasTold } = act.result;
    if (act.isOver && status !== 'stale')
      breach('a former holder changes nothing', `${act.id} got "${status}" after its turn had passed on.`);
    if (status === 'stale' && !wasTold)
      breach('a holder is told of a loss', `${act.id} was stale, and its signal had not aborted.`);
    if (act.verb === 'mark' && isRecorded(act)) marks.push(act);
  }

  const forEachAct = (judge) => ({ hold: judge, resume: judge, mark: judge, resolve: judge });
  return {
    begins: { speak, question: (deed) => questions.push(deed), ...forEachAct(noteIfOver) },
    ends: forEachAct(judgeAct),
  };
}
