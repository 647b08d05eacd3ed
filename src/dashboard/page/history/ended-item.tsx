import { useLayoutEffect, useRef } from 'preact/hooks';
import type { InboxItem } from '../../../index.js';
import type { EndedItem as Ended } from '../../view/ended-item.js';
import type { ItemDetail } from '../../view/inbox-item.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { ItemView } from '../inbox/item-view.js';
import { signedIn, useValue } from '../live/store.js';
import { UNANNOUNCED_MS, useLive } from '../live/use-live.js';
import { Badge } from '../parts/badge.js';
import { Missing } from '../parts/empty.js';
import { Exact, Prose, Text } from '../parts/text.js';
import { LocalTime } from '../parts/time.js';
import { hrefOf } from '../route.js';

/** An item with all that came of it, and nothing to answer. */
export function EndedItem({ id, takesFocus }: { id: string; takesFocus?: boolean }) {
  const { value, refusal } = useLive(() => read<Ended>('view/ended', { id }), {
    topics: [topics.actor('prompt', id), topics.actor('task', id)],
    // A person hears only of what is in their inbox.
    everyMs: useValue(signedIn) && UNANNOUNCED_MS,
  });
  const reading = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (takesFocus) reading.current?.focus();
  }, [value === undefined]);
  if (!value || refusal) return <Missing refusal={refusal} />;
  const { title, detail, story, earlier } = value;
  return (
    <article class="item ended" aria-label="The selected item">
      <div class="reading" ref={reading} tabIndex={0}>
        {detail?.row && (
          <p class="callout amber">
            This waits in the inbox. <a href={hrefOf('inbox', id)}>Answer it there</a>
          </p>
        )}
        {detail ? (
          <>
            <p class="ending">
              <Badge state={detail.item.state} />
            </p>
            <ItemView detail={withoutTally(detail)} isOpen={false} />
          </>
        ) : (
          <h1>
            <Text>{title}</Text>
          </h1>
        )}
        {detail && <Outcome item={detail.item} />}
        {story.length > 0 && <h2>What happened</h2>}
        {earlier > 0 && <p class="faint">{earlier} earlier steps are left out.</p>}
        <ol class="story" aria-label="What happened">
          {story.map(({ at, by, text }) => (
            <li>
              <LocalTime at={at} />
              <p>
                {by && (
                  <b>
                    <Text>{by}</Text>{' '}
                  </b>
                )}
                <Text>{text}</Text>
              </p>
            </li>
          ))}
        </ol>
      </div>
    </article>
  );
}

/** The story has the votes, and a tally of them would look as if more were wanted. */
function withoutTally({ item, forTask, place }: ItemDetail): ItemDetail {
  return { item: item.kind === 'task' ? item : { ...item, approvers: undefined }, forTask, place };
}

function Outcome({ item }: { item: InboxItem }) {
  if (item.kind === 'task') {
    const { merged } = item;
    return merged ? (
      <Prose class="callout green">{`${merged.by} merged it into ${merged.into}.`}</Prose>
    ) : null;
  }
  const { pruned, result } = item;
  if (pruned)
    return (
      <p class="callout grey">
        This has been pruned. Its decisions are kept, and its input and result are not.
      </p>
    );
  if (!result) return null;
  return (
    <>
      <h2>The result</h2>
      {result.status === 'failed' ? (
        <Prose class="callout red">{`${result.error.name}: ${result.error.message}`}</Prose>
      ) : (
        <Value {...result} />
      )}
    </>
  );
}

function Value({ value, valueKept }: { value?: unknown; valueKept?: false }) {
  if (value === undefined)
    return <p class="faint">{valueKept === false ? 'Its result was not kept.' : 'It gave no result.'}</p>;
  return (
    <pre class="result">
      <Exact>{typeof value === 'string' ? value : JSON.stringify(value, undefined, 2)}</Exact>
    </pre>
  );
}
