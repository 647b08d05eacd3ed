import { useRef } from 'preact/hooks';
import type { ActorSummary } from '../../view/actor-summary.js';
import type { KindSummary } from '../../view/actor-views.js';
import type { Page } from '../../view/page.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { UNANNOUNCED_MS, useLive } from '../live/use-live.js';
import { usePages } from '../live/use-pages.js';
import { Badge } from '../parts/badge.js';
import { Empty, Missing } from '../parts/empty.js';
import { LinkLine } from '../parts/link-line.js';
import { More } from '../parts/more.js';
import { Text } from '../parts/text.js';
import { hrefOf } from '../route.js';
import { listNameOf } from './kind-names.js';

export function Actors({ kind: asked }: { kind?: string }) {
  // The first kind that was seen, so that a machine which is added does not take the place of the list.
  const first = useRef<string | undefined>(undefined);
  const { value: kinds, refusal } = useLive(() => read<KindSummary[]>('view/kinds'), {
    topics: [topics.kind('handraise-chart'), topics.kind(asked ?? first.current ?? 'prompt')],
    everyMs: UNANNOUNCED_MS,
  });
  if (!kinds) return <Missing refusal={refusal} />;
  const kind = asked ?? (first.current ??= kinds[0]?.kind);
  if (kind === undefined) {
    return (
      <Empty icon="actors" title="There are no actors yet">
        Every prompt and task is one, and so is each run of a statechart of yours.
      </Empty>
    );
  }
  return (
    <div class="sheet narrow">
      <h1>Actors</h1>
      <p class="byline">
        The statecharts in the store, newest first. Open one to see how it came to its state.
      </p>
      <div class="tabs">
        {kinds.map((one) => (
          <a key={one.kind} href={hrefOf('actors', one.kind)} aria-current={one.kind === kind}>
            <Text>{listNameOf(one.kind)}</Text> <small>{one.actors.toLocaleString('en')}</small>
          </a>
        ))}
      </div>
      <Listing key={kind} kind={kind} />
    </div>
  );
}

function Listing({ kind }: { kind: string }) {
  const list = usePages((cursor) => read<Page<ActorSummary>>('view/actors', { kind, cursor }), {
    topics: [topics.kind(kind)],
    everyMs: UNANNOUNCED_MS,
  });
  if (!list.items) return <Missing refusal={list.refusal} />;
  if (list.items.length === 0) {
    return (
      <p class="faint">
        <Text>{`The store has no actor of the kind "${kind}".`}</Text>
      </p>
    );
  }
  return (
    <>
      <ol aria-label="Actors">
        {list.items.map(({ id, state, title, detail, isStuck }) => (
          <li key={id}>
            <LinkLine
              href={hrefOf('actors', kind, id)}
              title={title}
              remark={[detail, title !== id && id].filter(Boolean).join(' · ')}
            >
              {isStuck ? <Badge state="stuck" /> : state && <Badge state={state} />}
            </LinkLine>
          </li>
        ))}
      </ol>
      <More list={list} of="actors" />
    </>
  );
}
