import { useState } from 'preact/hooks';
import { MOST_LISTED, type ActorSummary } from '../../view/lists.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { Badge } from '../parts/badge.js';
import { Missing } from '../parts/empty.js';
import { Tabs } from '../parts/tabs.js';
import { Text } from '../parts/text.js';
import { hrefOf } from '../route.js';

const PAGE_SIZE = 50;

export function Actors({ kind = 'prompt' }: { kind?: string }) {
  const { value: kinds, refusal } = useLive(() => read<string[]>('view/kinds'), {
    topics: [],
    inputs: [kind],
  });
  if (!kinds) return <Missing refusal={refusal} />;
  return (
    <div class="sheet narrow">
      <h1>Actors</h1>
      <p class="byline">
        The statecharts in the store, newest first. Open one to see how it came to its state.
      </p>
      <Tabs section="actors" names={kinds} current={kind} />
      <Listing key={kind} kind={kind} />
    </div>
  );
}

function Listing({ kind }: { kind: string }) {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const { value: actors, refusal } = useLive(() => read<ActorSummary[]>('view/actors', { kind, limit }), {
    topics: [topics.kind(kind)],
    inputs: [limit],
  });
  if (!actors) return <Missing refusal={refusal} />;
  return (
    <>
      {actors.length === 0 && <p class="faint">There are none of this kind yet.</p>}
      {actors.map(({ id, state, session }) => (
        <a key={id} class="line" href={hrefOf('actors', kind, id)}>
          <span class="code">
            <Text>{id}</Text>
          </span>
          <span class="grow faint">
            <Text>{session}</Text>
          </span>
          <Badge state={state} />
        </a>
      ))}
      {actors.length === limit && limit < MOST_LISTED && (
        <button class="quiet" onClick={() => setLimit(Math.min(MOST_LISTED, 2 * limit))}>
          Show more
        </button>
      )}
    </>
  );
}
