import { useLayoutEffect, useState } from 'preact/hooks';
import type { TaskChangesView, TaskDetail } from '../../view/task-views.js';
import { perform, type Action } from '../action.js';
import { Answers } from '../inbox/answers.js';
import { choicesOf } from '../inbox/choices.js';
import type { Reading } from '../parts/read-to-end.js';
import { boardHref } from './address.js';

interface DecisionProps extends TaskDetail {
  /** Absent while they are read. */
  changes?: TaskChangesView;
  reading: Reading;
}

/** The inbox's own answers to a review or a block. It is drawn anew for each of those. */
export function Decision({ task, missed, changes, reading }: DecisionProps) {
  const [isSending, setSending] = useState(false);
  const commit = changes?.diff?.commit;
  const [seen = commit, setSeen] = useState<string>();
  useLayoutEffect(() => setSeen(seen), [seen]);
  const hasMoved = task.state === 'review' && seen !== commit;
  const send = async (act: Action) => {
    setSending(true);
    const isRecorded = await perform(act);
    if (isRecorded && act.leadsTo) location.assign(act.leadsTo);
    if (!isRecorded) setSending(false);
    return isRecorded;
  };
  const goOn = () => {
    setSeen(commit);
    reading.scroller.current?.scrollTo({ top: 0 });
  };
  return (
    <Answers
      id={task.id}
      choices={choicesOf(
        { item: { kind: 'task', ...task }, missed, ...changes },
        boardHref(task.board, { merge: task.id }),
      )}
      isOpen={changes !== undefined && !hasMoved && !isSending}
      reading={reading}
      send={send}
    >
      {hasMoved && (
        <p class="closed-reason" role="status">
          Its branch has moved, so the changes are not those that you saw.
          <button onClick={goOn}>Read them</button>
        </p>
      )}
    </Answers>
  );
}
