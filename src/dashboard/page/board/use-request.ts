import { useState } from 'preact/hooks';
import { HttpError } from '../../../client/connection.js';
import { api } from '../api.js';

const UNANSWERED = 'The server did not answer, so this may or may not have been done. Look at the board.';

interface Request<Answer> {
  /** Gives nothing if it was refused, or another is on its way. */
  send: (body: object) => Promise<Answer | undefined>;
  isSending: boolean;
  /** Why the last one was refused. */
  problem?: string;
}

/** A POST whose refusal has to stay beside its form, since it says what to mend. */
export function useRequest<Answer>(path: string): Request<Answer> {
  const [state, setState] = useState<Omit<Request<Answer>, 'send'>>({ isSending: false });
  const send = async (body: object) => {
    if (state.isSending) return undefined;
    setState({ isSending: true });
    try {
      const answer = await api.post<Answer>(path, body);
      setState({ isSending: false });
      return answer;
    } catch (error) {
      setState({ isSending: false, problem: error instanceof HttpError ? error.message : UNANSWERED });
      return undefined;
    }
  };
  return { ...state, send };
}
