import { useLayoutEffect, useRef } from 'preact/hooks';
import type { TaskState } from '../../../index.js';
import type { Page } from '../../view/page.js';
import type { Card } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { usePages } from '../live/use-pages.js';
import { toneOf } from '../parts/badge.js';
import { More } from '../parts/more.js';
import { Text } from '../parts/text.js';
import { Elapsed, When } from '../parts/time.js';
import { boardHref } from './address.js';

/** A process ends with no entry in the journal if its dispatcher has died. */
export const PROBE_MS = 2000;

export function Column({ board, state, count }: { board: string; state: TaskState; count: number }) {
  // What a card says may hang on its worker's prompts, its parents, or the task that has paused its agent.
  const neighbours: Partial<Record<TaskState, string[]>> = {
    running: [topics.kind('prompt')],
    todo: [topics.kind('task')],
    ready: [topics.column(board, 'scheduled'), topics.column(board, 'blocked')],
  };
  const list = usePages((cursor) => read<Page<Card>>('view/column', { board, state, cursor }), {
    topics: [topics.column(board, state), ...(neighbours[state] ?? [])],
    everyMs: state === 'running' && count > 0 ? PROBE_MS : undefined,
  });
  const section = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (state === 'archived') section.current?.scrollIntoView({ block: 'nearest' });
  }, []);
  const { items: cards = [], refusal, hasMore } = list;
  // A merge moves its tasks to the top, so those that it left may be on a later page.
  const mayMerge = cards.some(({ isUnmerged, hasBranch }) => isUnmerged || (hasBranch && hasMore));
  return (
    <section ref={section} class={count === 0 ? 'column vacant' : 'column'} aria-label={state}>
      <header>
        <h2>
          <span class={`dot ${toneOf(state)}`} />
          {state}
          <span class="faint">{count.toLocaleString('en')}</span>
        </h2>
        {state === 'done' && mayMerge && (
          <a class="button" href={boardHref(board, { merge: 'all' })}>
            Merge all
          </a>
        )}
      </header>
      <div class="cards">
        {refusal && (
          <p class="callout red">
            <Text>{refusal}</Text>
          </p>
        )}
        {cards.map((card) => (
          <CardView key={card.id} board={board} card={card} />
        ))}
        <More list={list} of="tasks" />
      </div>
    </section>
  );
}

function CardView({ board, card }: { board: string; card: Card }) {
  const { id, name, title, remark, usage, priority, assignee, needsHuman, isPaused, runningSince, until } =
    card;
  return (
    <a class="card" href={boardHref(board, { task: id })}>
      <b>
        <Text>{title}</Text>
      </b>
      {remark && (
        <p>
          <Text>{remark}</Text>
        </p>
      )}
      {until && (
        <p>
          Until <When at={until} />
        </p>
      )}
      {usage && <p>{usage}</p>}
      <footer>
        <span class="code grow">
          <Text>{name}</Text>
        </span>
        {priority !== 0 && <span>priority {priority}</span>}
        {assignee && (
          <span>
            <Text>{`@${assignee}`}</Text>
          </span>
        )}
        {needsHuman ? (
          <span class="badge amber">needs you</span>
        ) : isPaused ? (
          <span class="badge amber">paused</span>
        ) : (
          runningSince && <Elapsed since={runningSince} />
        )}
      </footer>
    </a>
  );
}
