import { useEffect } from 'preact/hooks';
import { notice } from './action.js';
import { ActorPage } from './actors/actor-page.js';
import { Actors } from './actors/actors.js';
import { askToNotify, permission, waiting } from './alerts.js';
import { token, usesAppSignIn } from './api.js';
import { Board } from './board/board.js';
import { Conches } from './conches.js';
import { Grants } from './grants.js';
import { Inbox } from './inbox/inbox.js';
import { connection, connectionReason, inboxRows, signedIn, useValue } from './live/store.js';
import { Empty, Missing } from './parts/empty.js';
import { Icon } from './parts/icon.js';
import { Text } from './parts/text.js';
import { hrefOf, route } from './route.js';
import { SignedIn, SignedOut, SignIn } from './sign-in.js';

const SECTIONS = [
  ['inbox', 'Inbox'],
  ['board', 'Board'],
  ['conches', 'Conches'],
  ['grants', 'Grants'],
  ['actors', 'Actors'],
] as const;

/** A person reaches no others. */
const PERSONAL_SECTIONS = SECTIONS.filter(([name]) => name === 'inbox' || name === 'grants');

const useSections = () => (useValue(signedIn) || usesAppSignIn ? PERSONAL_SECTIONS : SECTIONS);

const CONNECTION_WORDS = { connecting: 'Connecting', live: 'Live', lost: 'Disconnected', refused: '' };
const NOTICE_MS = 4000;

export function App() {
  const hasToken = Boolean(useValue(token));
  const state = useValue(connection);
  const [asked, ...rest] = useValue(route);
  const section = useSections().find(([name]) => name === asked)?.[0] ?? 'inbox';
  if (usesAppSignIn && state === 'refused') return <SignedOut />;
  if (!usesAppSignIn && (!hasToken || state === 'refused')) return <SignIn wasRefused={hasToken} />;
  return (
    <>
      <header class="top">
        <a class="brand" href={hrefOf('inbox')}>
          <img src="icon.svg" alt="" />
          handraise
        </a>
        <Sections current={section} />
        <NotifyButton />
        <SignedIn />
        <span class={`connection ${state}`} role="status">
          {CONNECTION_WORDS[state]}
        </span>
      </header>
      <main>
        <Section name={section} rest={rest} />
      </main>
      <Notices />
    </>
  );
}

function Sections({ current }: { current: string }) {
  const count = useValue(waiting);
  const sections = useSections();
  return (
    <nav aria-label="Sections">
      {sections.map(([name, label]) => (
        <a key={name} href={hrefOf(name)} aria-current={name === current ? 'page' : undefined}>
          <Icon name={name} />
          {label}
          {name === 'inbox' && count && <span class="count">{count}</span>}
        </a>
      ))}
    </nav>
  );
}

function Section({ name, rest: [first, second] }: { name: (typeof SECTIONS)[number][0]; rest: string[] }) {
  const rows = useValue(inboxRows);
  const isLost = useValue(connection) === 'lost';
  const reason = useValue(connectionReason);
  if (!rows) {
    return isLost && !reason ? (
      <Empty icon="unknown" title="The server cannot be reached">
        {!usesAppSignIn && (
          <>
            Start <code>handraise serve</code> again.{' '}
          </>
        )}
        This page keeps trying.
      </Empty>
    ) : (
      <Missing refusal={reason} />
    );
  }
  switch (name) {
    case 'inbox':
      return <Inbox rows={rows} selected={first} />;
    case 'board':
      return <Board name={first} task={second} />;
    case 'conches':
      return <Conches />;
    case 'grants':
      return <Grants />;
    case 'actors':
      return first && second ? (
        <ActorPage key={`${first}/${second}`} kind={first} id={second} />
      ) : (
        <Actors kind={first} />
      );
  }
}

function NotifyButton() {
  if (useValue(permission) !== 'default') return null;
  return (
    <button class="quiet" onClick={() => void askToNotify()}>
      <Icon name="bell" />
      Notify me
    </button>
  );
}

/** They float and take no clicks, so that nothing moves or is covered when one comes. */
function Notices() {
  const latest = useValue(notice);
  const isLost = useValue(connection) === 'lost';
  const reason = useValue(connectionReason) ?? 'The server is gone.';
  const hasRows = useValue(inboxRows) !== undefined;
  useEffect(() => {
    const timer = latest && setTimeout(() => notice.set(undefined), (latest.isGood ? 1 : 3) * NOTICE_MS);
    return () => clearTimeout(timer);
  }, [latest]);
  return (
    <div class="notices" aria-live="polite">
      {isLost && hasRows && (
        <p class="bad">
          <Text>{`${reason} This page may be out of date. Trying again…`}</Text>
        </p>
      )}
      {latest && (
        <p class={latest.isGood ? 'good' : 'bad'}>
          <Text>{latest.text}</Text>
        </p>
      )}
    </div>
  );
}
