import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Task } from '../../../index.js';
import { hasUnmergedWork } from '../../../text/describe-task.js';
import { perform, type Action } from '../action.js';
import { ActionButton, SafeButton } from '../parts/arming.js';
import { useDraft } from '../parts/drafts.js';
import { useKeys } from '../parts/use-keys.js';
import { hrefOf } from '../route.js';
import { boardHref } from './address.js';
import { Field } from './fields.js';

export const actOn = ({ board, id }: Task, verb: string, confirmation: string, body?: object): Action => ({
  path: ['boards', board, 'tasks', id, verb],
  body,
  confirmation,
});

export const isFinished = ({ state }: Task): boolean =>
  state === 'done' || state === 'cancelled' || state === 'archived';

interface ConfirmProps {
  label: string;
  /** For a screen reader, where several buttons have one label. */
  name?: string;
  /** What follows from it. */
  warning: string;
  /** The label of a field for why, and the name of its draft. */
  reason?: { label: string; draft: string };
  submit: string;
  act: (reason: string | undefined) => Action;
}

/** An act in two steps. The first only says what would follow, and no slip takes the second. */
export function Confirm({ label, name, ...step }: ConfirmProps) {
  const [isOpen, setOpen] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  const close = () => {
    setOpen(false);
    requestAnimationFrame(() => opener.current?.focus());
  };
  return isOpen ? (
    <SecondStep {...step} label={name ?? label} close={close} />
  ) : (
    <button ref={opener} aria-label={name} onClick={() => setOpen(true)}>
      {label}
    </button>
  );
}

function SecondStep({ label, warning, reason, submit, act, close }: ConfirmProps & { close: () => void }) {
  const [text, setText] = useDraft(reason?.draft ?? label);
  const [isSending, setSending] = useState(false);
  const group = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    group.current?.focus();
    group.current?.scrollIntoView({ block: 'nearest' });
  }, []);
  useKeys(({ key }) => key === 'Escape' && (close(), true));
  const send = async () => {
    setSending(true);
    const isRecorded = await perform(act(text.trim() || undefined));
    setSending(false);
    if (!isRecorded) return;
    setText('');
    close();
  };
  return (
    <div ref={group} class="confirm fields" role="group" aria-label={label} tabIndex={-1}>
      <p>{warning}</p>
      {reason && <Field label={reason.label} draft={[text, setText]} />}
      <div class="buttons">
        <SafeButton class="danger" subject={submit} isOff={isSending} onPress={() => void send()}>
          {submit}
        </SafeButton>
        <button class="quiet" onClick={close}>
          Leave it
        </button>
      </div>
    </div>
  );
}

/** What a task that asks for no decision most likely wants. */
export function NextSteps({ task, canMerge }: { task: Task; canMerge: boolean }) {
  const { id, board, state, attempt, attempts, pause, merged, merging } = task;
  const [prompt] = attempt?.prompts ?? [];
  return (
    <div class="buttons">
      {prompt && (
        <a class="button primary" href={hrefOf('inbox', prompt)}>
          Answer in the inbox
        </a>
      )}
      {attempt && <Stop task={task} attempt={attempt.number} />}
      {pause && pause.task !== id && (
        <a class="button" href={boardHref(board, { task: pause.task })}>
          See the task that met the limit
        </a>
      )}
      {pause?.task === id && (
        <ActionButton act={actOn(task, 'unblock', 'Unblocked', { attempt: attempts.at(-1)?.number ?? 0 })}>
          End the pause now
        </ActionButton>
      )}
      {canMerge && !merging && (
        <a class={merged ? 'button' : 'button primary'} href={boardHref(board, { merge: id })}>
          {merged ? 'Merge again' : 'Merge'}
        </a>
      )}
      {(state === 'done' || state === 'cancelled') && !merging && <Archive task={task} />}
    </div>
  );
}

function Stop({ task, attempt }: { task: Task; attempt: number }) {
  return (
    <Confirm
      label="Stop"
      warning="Its worker is ended at once. The work so far is kept, and the task is blocked until you unblock it."
      reason={{ label: 'Why, if you like', draft: `${task.id}/block` }}
      submit="Stop the worker"
      act={(reason = 'It was stopped from the page.') => actOn(task, 'block', 'Stopped', { reason, attempt })}
    />
  );
}

function Archive({ task }: { task: Task }) {
  const cleanUp = task.workspace ? ' Its workspace is removed, unless that would lose work.' : '';
  return (
    <Confirm
      label="Archive"
      warning={`${hasUnmergedWork(task) ? 'Its work is not merged, and "Merge all" will leave it out. ' : ''}It leaves the board for good.${cleanUp}`}
      submit="Archive the task"
      act={() => actOn(task, 'archive', 'Archived')}
    />
  );
}

/** The ways to hold a task back or give it up, which are wanted less often. */
export function OtherSteps({ task, hasPlace }: { task: Task; hasPlace: boolean }) {
  if (task.state === 'archived' && hasPlace) {
    return (
      <div class="buttons other-steps">
        <ActionButton act={actOn(task, 'archive', 'Cleaned up')}>Clean up its workspace again</ActionButton>
      </div>
    );
  }
  if (isFinished(task)) return null;
  const worker = task.state === 'running' ? ' Its worker is ended at once.' : '';
  const review = task.state === 'review' ? ' It leaves review, and is worked on again after that.' : '';
  return (
    <div class="buttons other-steps">
      {/* An attempt has Stop, which names it. */}
      {!task.attempt && task.block?.kind !== 'forHuman' && (
        <Confirm
          label="Block"
          warning={`It waits until you unblock it.${worker}${review}`}
          reason={{ label: 'What it waits for', draft: `${task.id}/block` }}
          submit="Block the task"
          act={(reason = 'It was held back from the page.') => actOn(task, 'block', 'Blocked', { reason })}
        />
      )}
      <Confirm
        label="Cancel the task"
        warning={`This cannot be undone.${worker} The tasks after it go on waiting, until they are unlinked or cancelled too.`}
        reason={{ label: 'Why, if you like', draft: `${task.id}/cancel` }}
        submit="Cancel it for good"
        act={(reason) => actOn(task, 'cancel', 'Cancelled', { reason })}
      />
    </div>
  );
}
