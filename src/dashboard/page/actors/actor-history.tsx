import type { JournalEvent } from '../../../index.js';
import { eventName, messageRemarks } from '../../../text/describe.js';
import { withoutEscapes } from '../../../text/program-output.js';
import type { Page } from '../../view/page.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { usePages } from '../live/use-pages.js';
import { toneOf } from '../parts/badge.js';
import { More } from '../parts/more.js';
import { Text } from '../parts/text.js';
import { Ago } from '../parts/time.js';

export function ActorHistory({ kind, id }: { kind: string; id: string }) {
  const list = usePages((cursor) => read<Page<JournalEvent>>('view/actor-history', { kind, id, cursor }), {
    topics: [topics.actor(kind, id)],
  });
  return (
    <>
      <h2>History</h2>
      <ol class="history" aria-label="History">
        {list.items?.map((entry) => (
          <Entry key={entry.seq} entry={entry} />
        ))}
      </ol>
      <More list={list} of="history" />
    </>
  );
}

function Entry({ entry }: { entry: JournalEvent }) {
  const { at, event, from, to, by, receipt, reason, progress } = entry;
  const remarks = [from === to ? `in ${to}` : `${from} → ${to}`, by && `by ${by}`, receipt];
  return (
    <li>
      <span class={`dot ${from === to ? 'grey' : toneOf(to)}`} />
      <b>
        <Text>{eventName(event)}</Text>
      </b>
      <Ago at={at} />
      <p class="faint">
        <Text>{[...remarks, ...messageRemarks(entry)].filter(Boolean).join(' · ')}</Text>
      </p>
      {(reason ?? progress) && (
        <p class="prose">
          <Text>{withoutEscapes(reason ?? progress ?? '')}</Text>
        </p>
      )}
    </li>
  );
}
