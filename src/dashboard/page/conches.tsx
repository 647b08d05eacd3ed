import type { ConchHolder, ConchWaiter } from '../../index.js';
import type { ConchSummary } from '../view/conches.js';
import type { Page } from '../view/page.js';
import { topics } from '../view/topics.js';
import { read } from './api.js';
import { usePages } from './live/use-pages.js';
import { ActionButton } from './parts/arming.js';
import { Badge, toneOf } from './parts/badge.js';
import { Empty, Missing } from './parts/empty.js';
import { More } from './parts/more.js';
import { Text } from './parts/text.js';
import { Elapsed, TimeLeft } from './parts/time.js';
import { hrefOf } from './route.js';

const HOLDER_PHRASES = {
  granted: 'is about to speak',
  active: 'has the floor',
  held: 'holds the floor, in a pause',
  awaitingHuman: 'waits for a human',
};

/** A holder outside the store, such as voicemode, leaves no entry in the journal. */
const POLL_MS = 2000;

export function Conches() {
  const list = usePages((cursor) => read<Page<ConchSummary>>('view/conches', { cursor }), {
    topics: [topics.kind('conch')],
    everyMs: POLL_MS,
  });
  const { items: conches, refusal } = list;
  if (!conches) return <Missing refusal={refusal} />;
  if (conches.length === 0) {
    return (
      <Empty icon="conches" title="Nobody has taken a conch">
        A conch gives one agent the floor at a time. Try <code>handraise conch run -- sleep 30</code>
      </Empty>
    );
  }
  return (
    <div class="sheet">
      <h1>Conches</h1>
      <p class="byline">Who has the floor, and who is next.</p>
      <div class="conches">
        {conches.map((conch) => (
          <Conch key={conch.name} {...conch} />
        ))}
      </div>
      <More list={list} of="conches" />
    </div>
  );
}

function Conch({ name, state, holder, queue }: ConchSummary) {
  return (
    <section class="panel conch">
      <header>
        <h2>
          <Text>{name}</Text>
        </h2>
        <Badge state={state} />
        <a href={hrefOf('actors', 'conch', name)}>Chart and history</a>
      </header>
      {holder ? <HolderView name={name} holder={holder} /> : <p class="holder faint">The floor is free.</p>}
      <ol aria-label="Queue">
        <Waiters name={name} waiters={queue.items} first={0} />
        {queue.next !== undefined && <LaterWaiters name={name} start={queue.next} />}
      </ol>
    </section>
  );
}

function Waiters({ name, waiters, first }: { name: string; waiters: ConchWaiter[]; first: number }) {
  return waiters.map(({ ticket, session, since }, index) => (
    <li key={ticket}>
      <span class="number">{first + index + 1}</span>
      <span class="grow">
        <Text>{session}</Text>
      </span>
      <Elapsed since={since} suffix=" in line" />
      {first + index > 0 && (
        <ActionButton
          act={{
            path: ['conches', name, 'give'],
            body: { waiter: ticket },
            confirmation: `${session} is next`,
            refusals: { notFound: `Too late: ${session} no longer waits.` },
          }}
        >
          Give next turn
        </ActionButton>
      )}
    </li>
  ));
}

/** Its first page is empty, so that nothing is read until somebody asks. */
function LaterWaiters({ name, start }: { name: string; start: string }) {
  const list = usePages<ConchWaiter>(
    async (cursor) => (cursor ? read('view/queue', { conch: name, cursor }) : { items: [], next: start }),
    { topics: [topics.actor('conch', name)] },
  );
  return (
    <>
      <Waiters name={name} waiters={list.items ?? []} first={Number(start)} />
      {list.hasMore && (
        <li>
          <More list={list} of="waiters" />
        </li>
      )}
    </>
  );
}

function HolderView({ name, holder }: { name: string; holder: ConchHolder }) {
  const { session, state, turn, since, expiresAt, prompts = [], outside } = holder;
  const force = state === 'awaitingHuman';
  const act = force
    ? { path: ['conches', name, 'clear'], body: { turn, force }, confirmation: `Cleared ${name}` }
    : { path: ['conches', name, 'bump'], body: { turn }, confirmation: `Ended the turn of ${session}` };
  return (
    <div class={`holder ${toneOf(state)}`}>
      <div class="grow">
        <b>
          <Text>{outside ? `${session} (${outside})` : session}</Text>
        </b>
        <p>
          {HOLDER_PHRASES[state]}
          {force && expiresAt ? (
            <>
              {' '}
              · <TimeLeft until={expiresAt} />
            </>
          ) : (
            since && (
              <>
                {' '}
                · <Elapsed since={since} />
              </>
            )
          )}
          {prompts[0] && (
            <>
              {' '}
              · <a href={hrefOf('inbox', prompts[0])}>Answer</a>
            </>
          )}
        </p>
      </div>
      {!outside && (
        // One turn may wait for one answer after another.
        <ActionButton act={act} subject={prompts.join()}>
          {force ? 'Clear by force' : 'End the turn'}
        </ActionButton>
      )}
    </div>
  );
}
