import { useState } from 'preact/hooks';
import { keepToken } from './api.js';

export function SignIn({ wasRefused }: { wasRefused: boolean }) {
  const [text, setText] = useState('');
  const submit = (event: Event) => {
    event.preventDefault();
    keepToken(text);
  };
  return (
    <main class="sign-in">
      <form onSubmit={submit}>
        <img src="icon.svg" alt="" />
        <h1>{wasRefused ? 'The server refused this token' : 'This page needs your token'}</h1>
        <p>
          {wasRefused && 'It may be the agent’s, or from another home. '}
          Open the link that <code>handraise serve</code> prints, or paste it here.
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
      </form>
    </main>
  );
}
