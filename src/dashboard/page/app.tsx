import type { RenderableProps } from 'preact';
import type { Frame, SectionName } from '../view/frame.js';
import { ActorPage } from './actors/actor-page.js';
import { Actors } from './actors/actors.js';
import { Agents } from './agents.js';
import { askToNotify, permission } from './alerts.js';
import { token, usesAppSignIn } from './api.js';
import { Board } from './board/board.js';
import { Conches } from './conches.js';
import { AllSections, Navigation } from './frame/navigation.js';
import { Notices } from './frame/notices.js';
import { useFrame, useSections } from './frame/sections.js';
import { Grants } from './grants.js';
import { History } from './history/history.js';
import { Inbox } from './inbox/inbox.js';
import { isLoading, useLoadingWhile } from './live/loading.js';
import { connection, connectionReason, inboxRows, useValue } from './live/store.js';
import { Empty, Missing } from './parts/empty.js';
import { Icon } from './parts/icon.js';
import { hrefOf, route } from './route.js';
import { SignedIn, SignedOut, SignIn } from './sign-in.js';

const CONNECTION_WORDS = { connecting: 'Connecting', live: 'Live', lost: 'Disconnected', refused: '' };

export function App() {
  const hasToken = Boolean(useValue(token));
  const isRefused = useValue(connection) === 'refused';
  if (usesAppSignIn && isRefused) return <SignedOut />;
  if (!usesAppSignIn && (!hasToken || isRefused)) return <SignIn wasRefused={hasToken} />;
  // Nothing that one token has read stays on the screen for the next.
  return <Desk key={token.get()} />;
}

function Desk() {
  const state = useValue(connection);
  const frame = useFrame();
  const [asked, ...rest] = useValue(route);
  const known = useSections().find(({ name }) => name === asked);
  const section = asked === 'more' ? asked : (known?.name ?? 'inbox');
  return (
    <>
      <header class="top">
        <a class="brand" href={hrefOf('inbox')}>
          <img src="icon.svg" alt="" />
          handraise
        </a>
        <Navigation current={section} frame={frame} />
        {frame?.isAway && (
          <a class="badge amber away" href={hrefOf('agents')}>
            Away
          </a>
        )}
        <NotifyButton />
        <SignedIn />
        <span class={`connection ${state}`} role="status">
          {CONNECTION_WORDS[state]}
        </span>
      </header>
      <Notices />
      <div class="stage">
        <Main>
          <Section name={section} rest={rest} frame={frame} />
        </Main>
      </div>
    </>
  );
}

/** A screen reader waits while this is busy, and does not read half a screen. */
function Main({ children }: RenderableProps<object>) {
  return <main aria-busy={useValue(isLoading)}>{children}</main>;
}

interface SectionProps {
  name: SectionName | 'more';
  /** What the address has after the section's name. */
  rest: string[];
  frame?: Frame;
}

function Section({ name, rest: [first, second], frame }: SectionProps) {
  const rows = useValue(inboxRows);
  const isLost = useValue(connection) === 'lost';
  const reason = useValue(connectionReason);
  useLoadingWhile(!rows && !isLost);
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
    case 'history':
      return <History selected={first} />;
    case 'agents':
      return frame ? <Agents isAway={frame.isAway} rows={rows} /> : null;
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
    case 'more':
      return <AllSections frame={frame} />;
  }
}

function NotifyButton() {
  if (useValue(permission) !== 'default') return null;
  return (
    <button class="quiet notify" title="Notify me of new items" onClick={() => void askToNotify()}>
      <Icon name="bell" />
      Notify me
    </button>
  );
}
