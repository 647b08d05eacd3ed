import { HttpError } from '../../../client/connection.js';
import type { ActorDetail } from '../../view/actor-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { UNANNOUNCED_MS, useLive } from '../live/use-live.js';
import { Badge } from '../parts/badge.js';
import { Empty, Missing } from '../parts/empty.js';
import { Text } from '../parts/text.js';
import { hrefOf } from '../route.js';
import { ActorHistory } from './actor-history.js';
import { ActorTree } from './actor-tree.js';
import { Chart } from './chart.js';
import { listNameOf } from './kind-names.js';
import { DeleteActor, SendEvent } from './steer-actor.js';
import { WaitingLine } from './waiting.js';

function goneIfNotFound(error: unknown): 'gone' {
  if (error instanceof HttpError && error.status === 404) return 'gone';
  throw error;
}

export function ActorPage({ kind, id }: { kind: string; id: string }) {
  const { value: actor, refusal } = useLive(
    () => read<ActorDetail>('view/actor', { kind, id }).catch(goneIfNotFound),
    { topics: [topics.actor(kind, id), topics.actor('handraise-chart', kind)], everyMs: UNANNOUNCED_MS },
  );
  if (!actor || refusal) return <Missing refusal={refusal} />;
  const toList = (
    <a href={hrefOf('actors', kind)}>
      <Text>{listNameOf(kind) === kind ? `Every ${kind}` : listNameOf(kind)}</Text>
    </a>
  );
  if (actor === 'gone') {
    return (
      <Empty icon="actors" title="This actor is not in the store">
        <Text>{`${kind} ${id} has been pruned or deleted, or never was. `}</Text>
        {toList}
      </Empty>
    );
  }
  const { snapshot, summary, editions, parent, createdSeq } = actor;
  const isUsersRoot = editions !== undefined && !parent;
  return (
    // Another actor may be made under the id of one that was deleted.
    <div class="actor" key={createdSeq}>
      <Chart key={editions?.digest} kind={kind} value={snapshot.value} />
      <div class="reading">
        <p class="eyebrow">
          {summary.state && <Badge state={summary.state} />}
          {toList}
        </p>
        <Heading {...actor} />
        {editions && editions.actorVersion < editions.chartVersion && (
          <p class="callout amber">
            Version {editions.actorVersion} of its machine saved this actor, and the chart is that of version{' '}
            {editions.chartVersion}, which may lack its state.
            {snapshot.status === 'active' && ' Your program migrates it at its next event.'}
          </p>
        )}
        {editions ? <ActorTree kind={kind} id={id} /> : <Timers {...actor} />}
        <Value name="Context" value={snapshot.context} />
        <Value name="Output" value={snapshot.output} />
        <Value name="Error" value={'error' in snapshot ? snapshot.error : undefined} />
        {editions && snapshot.status === 'active' && <SendEvent kind={kind} id={id} />}
        {isUsersRoot && <DeleteActor kind={kind} id={id} />}
        <ActorHistory kind={kind} id={id} />
      </div>
    </div>
  );
}

function Heading({ kind, id, parent, summary: { title, detail }, editions }: ActorDetail) {
  const name = `${kind} ${id}`;
  const byline = [!editions && detail, title !== id && name].filter(Boolean).join(' · ');
  return (
    <>
      <h1>
        <Text>{title === id ? name : title}</Text>
      </h1>
      {byline && (
        <p class="byline">
          <Text>{byline}</Text>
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
    </>
  );
}

/** A built-in actor's. */
function Timers({ timers }: ActorDetail) {
  if (timers.length === 0) return null;
  return (
    <>
      <h2>Timers</h2>
      <ol aria-label="Timers">
        {timers.map(({ event, dueAt }) => (
          <WaitingLine waiting={{ type: 'timer', event, dueAt }} />
        ))}
      </ol>
    </>
  );
}

function Value({ name, value }: { name: string; value: unknown }) {
  if (value === undefined) return null;
  return (
    <details>
      <summary>{name}</summary>
      <pre>
        <Text>{JSON.stringify(value, undefined, 2)}</Text>
      </pre>
    </details>
  );
}
