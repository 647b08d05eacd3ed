import { useState } from 'preact/hooks';
import { hasEarlierToken, signOut, takeBrowsersToken, tryToken, usesAppSignIn } from './api.js';
import { connectionReason, inboxRows, signedIn, useValue } from './live/store.js';
import { Text } from './parts/text.js';

/** In whose name this page answers. */
export function SignedIn() {
  const person = useValue(signedIn);
  const isKnown = useValue(inboxRows) !== undefined;
  return (
    <span class="signed-in">
      {person ? (
        <b title={person.groups?.join(', ')}>
          <Text>{person.by}</Text>
        </b>
      ) : (
        isKnown && <b title="This is the home’s own link, which sees and steers everything.">Shared link</b>
      )}
      {!usesAppSignIn && (
        <button class="quiet" onClick={signOut}>
          Sign out
        </button>
      )}
    </span>
  );
}

/** Signing in is the app's to do. */
export function SignedOut() {
  const reason = useValue(connectionReason) ?? '';
  return (
    <main class="sign-in">
      <form>
        <img src="icon.svg" alt="" />
        <h1>Sign in to see your inbox</h1>
        <p>
          <Text>{reason}</Text>
        </p>
        <a href="/">Go to the app</a>
      </form>
    </main>
  );
}

export function SignIn({ wasRefused }: { wasRefused: boolean }) {
  const [text, setText] = useState('');
  const submit = (event: Event) => {
    event.preventDefault();
    tryToken(text);
  };
  return (
    <main class="sign-in">
      <form onSubmit={submit}>
        <img src="icon.svg" alt="" />
        <h1>{wasRefused ? 'The server refused this token' : 'This page needs your token'}</h1>
        <p>
          {wasRefused && 'It may have been revoked, or be an agent’s, or from another home. '}
          Open your sign-in link, or the one that <code>handraise serve</code> prints, or paste it here.
        </p>
        <input
          type="password"
          aria-label="Link or token"
          placeholder="Link or token"
          autocomplete="off"
          required
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button class="primary">Open the dashboard</button>
        {hasEarlierToken() && (
          <button type="button" onClick={takeBrowsersToken}>
            Go on with the earlier sign-in
          </button>
        )}
      </form>
    </main>
  );
}
