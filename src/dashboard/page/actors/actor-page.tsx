import type { ActorSnapshot, JournalEvent } from '../../../index.js';
import { eventName, messageRemarks } from '../../../text/describe.js';
import { MOST_HISTORY } from '../../view/lists.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { Badge, toneOf } from '../parts/badge.js';
import { Missing } from '../parts/empty.js';
import { Text } from '../parts/text.js';
import { Ago, TimeLeft } from '../parts/time.js';
import { hrefOf } from '../route.js';
import { Chart } from './chart.js';

export function ActorPage({ kind, id }: { kind: string; id: string }) {
  const { value: actor, refusal } = useLive(() => read<ActorSnapshot>('view/actor', { kind, id }), {
    topics: [topics.actor(kind, id)],
  });
  if (!actor) return <Missing refusal={refusal} />;
  const { state, session, snapshot, timers, parent } = actor;
  return (
    <div class="actor">
      <Chart kind={kind} value={snapshot.value} />
      <div class="reading">
        <p class="eyebrow">
          <Badge state={state} />
          <a href={hrefOf('actors', kind)}>
            <Text>{`Every ${kind}`}</Text>
          </a>
        </p>
        <h1>
          <Text>{`${kind} ${id}`}</Text>
        </h1>
        {session && (
          <p class="byline">
            <Text>{session}</Text>
          </p>
        )}
        {parent && (
          <p class="byline">
            Below{' '}
            <a href={hrefOf('actors', parent.kind, parent.id)}>
              <Text>{`${parent.kind} ${parent.id}`}</Text>
            </a>
          </p>
        )}
        {timers.length > 0 && <h2>Timers and messages</h2>}
        {timers.map(({ event, dueAt, failures }) => (
          <p class="line">
            <span class="grow">
              <Text>{eventName(event)}</Text>
            </span>
            {failures ? <span class="badge red">stuck</span> : <TimeLeft until={dueAt} />}
          </p>
        ))}
        <History {...actor} />
        <details>
          <summary>Context</summary>
          <pre>
            <Text>{JSON.stringify(snapshot.context, undefined, 2)}</Text>
          </pre>
        </details>
      </div>
    </div>
  );
}

function History({ kind, id, createdSeq }: ActorSnapshot) {
  const { value: events = [] } = useLive<JournalEvent[]>(
    async (known = []) => {
      const later = await read<JournalEvent[]>('view/history', {
        kind,
        id,
        after: known.at(-1)?.seq ?? createdSeq - 1,
      });
      return [...known, ...later].slice(-MOST_HISTORY);
    },
    { topics: [topics.actor(kind, id)] },
  );
  return (
    <>
      <h2>{events.length < MOST_HISTORY ? 'History' : `History, the last ${MOST_HISTORY}`}</h2>
      <ol class="history" aria-label="History">
        {events
          .toReversed()
          .map(({ seq, at, event, from, to, by, receipt, reason, progress, ...message }) => (
            <li key={seq}>
              <span class={`dot ${from === to ? 'grey' : toneOf(to)}`} />
              <b>
                <Text>{eventName(event)}</Text>
              </b>
              <Ago at={at} />
              <p class="faint">
                <Text>
                  {[
                    from === to ? `in ${to}` : `${from} → ${to}`,
                    by && `by ${by}`,
                    receipt,
                    ...messageRemarks(message),
                  ]
                    .filter(Boolean)
                    .join(' · ')}
                </Text>
              </p>
              {(reason ?? progress) && (
                <p class="prose">
                  <Text>{reason ?? progress}</Text>
                </p>
              )}
            </li>
          ))}
      </ol>
    </>
  );
}
