import type { Grant } from '../../index.js';
import { prefixText } from '../../text/describe.js';
import type { Page } from '../view/page.js';
import { topics } from '../view/topics.js';
import { read } from './api.js';
import { CallView } from './inbox/call-view.js';
import { usePages } from './live/use-pages.js';
import { ActionButton } from './parts/arming.js';
import { Empty, Missing } from './parts/empty.js';
import { More } from './parts/more.js';
import { Exact, Text } from './parts/text.js';
import { Ago } from './parts/time.js';

/** A person no longer sees a grant that has ended, so for them it is `notFound`. */
function tooLate(once: Grant['once']) {
  const text = `Too late: it had already been ${once ? 'used or ' : ''}revoked.`;
  return { duplicate: text, notFound: text };
}

export function Grants() {
  const list = usePages((cursor) => read<Page<Grant>>('view/grants', { cursor }), {
    topics: [topics.kind('grant')],
  });
  const { items: grants, refusal } = list;
  if (!grants) return <Missing refusal={refusal} />;
  if (grants.length === 0) {
    return (
      <Empty icon="grants" title="Nothing is remembered">
        Choose Remember on an approval, and the same call then runs without asking.
      </Empty>
    );
  }
  return (
    <div class="sheet narrow">
      <h1>Grants</h1>
      <p class="byline">These calls run without asking, until you revoke them.</p>
      {grants.map(({ id, tool, session, anyInput, input, prefix, once, by, grantedAt }) => (
        <section key={id} class="panel grant">
          <header>
            <h2>
              <Exact>{tool}</Exact>
            </h2>
            <span class={`badge ${anyInput ? 'red' : 'grey'}`}>
              {anyInput ? 'any input' : prefix ? 'prefix' : 'this input'}
            </span>
            {once && <span class="badge grey">once</span>}
            <ActionButton
              act={{
                path: ['grants', id, 'revoke'],
                confirmation: `Revoked: ${tool}`,
                refusals: tooLate(once),
              }}
            >
              Revoke
            </ActionButton>
          </header>
          <p class="faint">
            <Text>{`For ${session ?? 'every session'} · granted by ${by}`}</Text> <Ago at={grantedAt} />
          </p>
          {prefix && (
            <p>
              <Exact>{prefixText(prefix)}</Exact>
            </p>
          )}
          {!anyInput && !prefix && <CallView tool={tool} input={input} />}
        </section>
      ))}
      <More list={list} of="grants" />
    </div>
  );
}
