import type { AgentSession } from '../view/frame.js';
import type { InboxRow } from '../view/inbox-item.js';
import type { Page } from '../view/page.js';
import { topics } from '../view/topics.js';
import { read } from './api.js';
import { live } from './live/store.js';
import { UNANNOUNCED_MS } from './live/use-live.js';
import { usePages } from './live/use-pages.js';
import { ActionButton } from './parts/arming.js';
import { Badge } from './parts/badge.js';
import { Missing } from './parts/empty.js';
import { LinkLine } from './parts/link-line.js';
import { More } from './parts/more.js';
import { Text } from './parts/text.js';
import { Elapsed } from './parts/time.js';
import { hrefOf, withQuery } from './route.js';

const KIND = 'handraise-session';

const DOING = {
  working: 'At work on its turn',
  idle: 'Its turn has ended. It takes its next message at its own terminal',
  gone: 'It has ended',
  permission: 'Waits for your permission',
  answer: 'Waits for your answer',
  reply: 'Its turn has ended, and is held for your reply',
  terminal: 'Waits at its own terminal, on a dialog that only that can answer',
  waiting: 'Waits for you',
};

export function Agents({ isAway, rows }: { isAway: boolean; rows: InboxRow[] }) {
  // An agent that dies writes nothing, so only a read finds that out.
  const list = usePages((cursor) => read<Page<AgentSession>>('view/agents', { cursor }), {
    topics: [topics.kind(KIND)],
    everyMs: UNANNOUNCED_MS,
  });
  if (!list.items) return <Missing refusal={list.refusal} />;
  return (
    <div class="sheet narrow agents">
      <h1>Agents</h1>
      <p class="byline">What each connected coding agent is doing, and what it waits for.</p>
      <Presence isAway={isAway} />
      {list.items.length === 0 && (
        <p class="byline">
          No connected agent is running. <code>handraise connect</code> sets one up.
        </p>
      )}
      {list.items.map((session) => (
        <Session key={session.id} session={session} rows={rows} />
      ))}
      <More list={list} of="agents" />
      <a class="faint" href={hrefOf('actors', KIND)}>
        Every session, with those that have gone
      </a>
    </div>
  );
}

function Presence({ isAway }: { isAway: boolean }) {
  return (
    <section class={`callout presence ${isAway ? 'amber' : 'grey'}`} aria-label="Presence">
      <p class="grow stack">
        <b>{isAway ? 'You are away' : 'You are at your desk'}</b>
        {isAway
          ? 'A turn that ends waits in the inbox, where a reply carries it on. Coming back lets them all end.'
          : 'While you are away, a turn that ends waits in the inbox for your reply.'}
      </p>
      <ActionButton
        onDone={() => live.trigger.touch({ topics: [topics.away] })}
        act={{
          path: ['view', 'away'],
          body: { away: !isAway },
          confirmation: isAway ? 'You are back, and every held turn has ended.' : 'You are away.',
        }}
      >
        {isAway ? 'I am back' : 'I am leaving'}
      </ActionButton>
    </section>
  );
}

function Session({ session, rows }: { session: AgentSession; rows: InboxRow[] }) {
  const { id, name, state, project, branch, waitingFor, prompts, lastWords, heardAt } = session;
  return (
    <section class="panel session" aria-label={name}>
      <header>
        <h2>
          <Text>{name}</Text>
        </h2>
        <Badge state={state} />
        <Elapsed since={heardAt} />
      </header>
      <p class="faint">
        <Text>{branch ? `${project} on ${branch}` : project}</Text>
      </p>
      <p class="doing">{DOING[waitingFor ?? state]}.</p>
      {lastWords && (
        <blockquote class="prose" aria-label="Its last words">
          <Text>{lastWords}</Text>
        </blockquote>
      )}
      {prompts.map((prompt) =>
        waitingFor === 'reply' ? (
          <a key={prompt} class="button" href={hrefOf('inbox', prompt)}>
            Reply, or let it stop
          </a>
        ) : (
          <Request key={prompt} id={prompt} row={rows.find((row) => row.id === prompt)} />
        ),
      )}
      <p class="eyebrow">
        <a href={withQuery(hrefOf('history'), { session: name })}>What it has asked</a>
        <a href={hrefOf('actors', KIND, id)}>Chart and history</a>
      </p>
    </section>
  );
}

function Request({ id, row }: { id: string; row?: InboxRow }) {
  return (
    <LinkLine href={hrefOf('inbox', id)} title={row?.title ?? 'Its request'} remark={row?.gist}>
      Open
    </LinkLine>
  );
}
