import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { HttpError } from '../../../client/connection.js';
import { notice, type Notice } from '../action.js';
import { api } from '../api.js';

const UNANSWERED = 'The server did not answer, so this may or may not have been done. Look at the board.';

interface Request {
  /** Gives whether it went well. It sends nothing while another is on its way. */
  send: (body: object) => Promise<boolean>;
  isSending: boolean;
  /** Of the last one. */
  outcome?: Notice;
  setOutcome: (outcome: Notice | undefined) => void;
}

/** A POST whose outcome stays beside its form, since it says what to mend. If the form has gone by then, it is a notice. */
export function useRequest<Answer>(path: string, outcomeOf: (answer: Answer) => Notice): Request {
  const [isSending, setSending] = useState(false);
  const [outcome, setOutcome] = useState<Notice>();
  const tell = useRef<(outcome: Notice) => void>(setOutcome);
  useLayoutEffect(() => () => void (tell.current = (late) => notice.set(late)), []);
  const send = async (body: object) => {
    if (isSending) return false;
    setSending(true);
    setOutcome(undefined);
    const result = await api.post<Answer>(path, body).then(outcomeOf, (error: unknown) => ({
      isGood: false,
      text: error instanceof HttpError ? error.message : UNANSWERED,
    }));
    setSending(false);
    tell.current(result);
    return result.isGood;
  };
  return { send, isSending, outcome, setOutcome };
}
