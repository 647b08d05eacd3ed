import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { anotherTryText } from '../../../text/another-try.js';
import type { InboxRow, ItemDetail } from '../../view/inbox-item.js';
import { topics } from '../../view/topics.js';
import { perform, type Action } from '../action.js';
import { read } from '../api.js';
import { boardHref } from '../board/address.js';
import { EndedItem } from '../history/ended-item.js';
import { inboxRows, signedIn, useValue } from '../live/store.js';
import { useLive } from '../live/use-live.js';
import { useReadToEnd } from '../parts/read-to-end.js';
import { Text } from '../parts/text.js';
import { useKeys } from '../parts/use-keys.js';
import { Answers } from './answers.js';
import { choicesOf } from './choices.js';
import { ItemView } from './item-view.js';

const CLOSE_AFTER_MS = 5000;
const NO_LONGER = 'This no longer waits on you.';

interface PaneProps {
  id: string;
  /** The item's row in the list, if it has one. */
  listed: InboxRow | undefined;
  /** Gets the row as it was when the human acted. By the time of the receipt, the item may be asking again. */
  onDone: (row: InboxRow | undefined) => void;
}

/**
 * Shows what the item asked when it was opened, and only the human replaces that. So if it is answered
 * elsewhere, or comes to ask something else, a key that is already on its way down lands on nothing.
 */
export function Pane({ id, listed, onDone }: PaneProps) {
  const { value: latest, refusal } = useLive(() => read<ItemDetail>('view/item', { id }), {
    topics: [topics.actor('prompt', id), topics.actor('task', id)],
  });
  const opened = useRef<ItemDetail | undefined>(undefined);
  const hasClosed = useRef(false);
  const [openings, setOpenings] = useState(0);
  const isGone = useValue(inboxRows)?.every((row) => row.id !== id) === true && refusal !== undefined;
  if (!latest) return refusal === undefined ? null : <EndedItem id={id} />;

  const shown = withNewsOf(latest, (opened.current ??= latest));
  if (!shown.row && !latest.row && latest.item.state !== 'pending') return <EndedItem id={id} />;
  const reopen = () => {
    opened.current = latest;
    hasClosed.current = false;
    setOpenings((count) => count + 1);
  };
  // What comes back in the same words, such as a call whose second try is unknown too, is another question.
  hasClosed.current ||= !latest.row || latest.row.question !== shown.row?.question;
  // A person may not look at a task that has left the inbox, so its latest read is refused.
  hasClosed.current ||= isGone;
  return (
    <OpenItem
      key={openings}
      shown={shown}
      listed={listed}
      onDone={onDone}
      closedReason={hasClosed.current ? (isGone ? NO_LONGER : closedReasonOf(latest)) : undefined}
      goOn={latest.row && !isGone ? reopen : () => onDone(listed)}
    />
  );
}

/** Others' votes and comments change nothing that is asked, so they are shown as they come. */
function withNewsOf({ item: latest }: ItemDetail, shown: ItemDetail): ItemDetail {
  const { item } = shown;
  if (item.kind === 'task' && latest.kind === 'task')
    return { ...shown, item: { ...item, comments: latest.comments } };
  if (item.kind === 'task' || latest.kind === 'task' || item.digest !== latest.digest) return shown;
  return { ...shown, item: { ...item, approvers: latest.approvers, decisions: latest.decisions } };
}

function closedReasonOf({ item, row }: ItemDetail): string {
  if (row) return 'This has changed, and needs you again.';
  if (item.kind !== 'task' && item.state === 'pending') return 'This waits on others now.';
  const by = item.kind !== 'task' && item.by && item.by !== 'clock' ? `, by ${item.by}` : '';
  return `${NO_LONGER} Its state is ${item.state}${by}.`;
}

interface OpenItemProps extends Pick<PaneProps, 'listed' | 'onDone'> {
  shown: ItemDetail;
  /** Why it can no longer be answered. */
  closedReason?: string;
  goOn: () => void;
}

function OpenItem({ shown, listed, closedReason, goOn, onDone }: OpenItemProps) {
  const reading = useReadToEnd();
  const [isSending, setSending] = useState(false);
  // By the time that an answer is recorded, the human may have moved on, and the list has.
  const done = useRef<typeof onDone | undefined>(undefined);
  useLayoutEffect(() => {
    done.current = onDone;
    return () => (done.current = undefined);
  });

  const send = async (act: Action) => {
    setSending(true);
    const isRecorded = await perform({ ...act, confirmation: `${act.confirmation}: ${shown.row?.title}` });
    if (!isRecorded) setSending(false);
    else if (act.leadsTo && done.current) location.assign(act.leadsTo);
    else done.current?.(listed);
    return isRecorded;
  };
  const person = useValue(signedIn);
  const mergeHref =
    !person && shown.item.kind === 'task' ? boardHref(shown.item.board, { merge: shown.item.id }) : undefined;
  const needsSignIn = !person && shown.item.kind !== 'task' && shown.item.approvers !== undefined;
  const isOver = closedReason !== undefined && !isSending;

  // A closed item gives way to the empty inbox after a while, unless it has a half-written answer.
  const isAlone = useValue(inboxRows)?.length === 0;
  useEffect(() => {
    if (!isOver || !isAlone || !shown.row) return undefined;
    const isWritten = () => [...document.querySelectorAll('textarea')].some(({ value }) => value);
    const timer = setTimeout(() => isWritten() || done.current?.(listed), CLOSE_AFTER_MS);
    return () => clearTimeout(timer);
  }, [isOver, isAlone]);

  useKeys(({ key, target }) => {
    const isOnControl = target instanceof Element && target.matches('button, a:not([aria-current=true])');
    if (key !== 'Enter' || isOnControl || !isOver) return false;
    goOn();
    return true;
  });

  const closing = isOver && (
    <p class="closed-reason" role="status">
      <Text>{closedReason}</Text>
      <button onClick={goOn}>
        Go on <kbd aria-hidden="true">↵</kbd>
      </button>
    </p>
  );
  return (
    <article class="item" aria-label="The selected item">
      <div class="reading" ref={reading.scroller} tabIndex={0}>
        <ItemView detail={shown} isOpen={!closedReason} />
        {shown.item.kind !== 'task' && shown.item.state === 'unknown' && (
          <p class="faint another-try">{anotherTryText(shown.item)}</p>
        )}
        <div ref={reading.end} class="end" />
      </div>
      <footer>
        {shown.row && !needsSignIn ? (
          <Answers
            id={shown.item.id}
            choices={choicesOf(shown, mergeHref)}
            isOpen={!closedReason && !isSending}
            reading={reading}
            send={send}
          >
            {closing}
          </Answers>
        ) : (
          <div class="above">{closing}</div>
        )}
        {shown.row && needsSignIn && (
          <p class="faint">
            The shared link does not show who you are, so it cannot vote. Open your own, which{' '}
            <code>handraise people add</code> prints.
          </p>
        )}
      </footer>
    </article>
  );
}
