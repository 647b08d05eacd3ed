import { createHash } from 'node:crypto';

const STATELY = 'https://stately.ai';

const STYLE = `
html, body { height: 100%; margin: 0; color-scheme: light dark; font: 14px system-ui, sans-serif; }
body { display: flex; flex-direction: column; }
p { margin: 0; padding: 0.6em 1em; }
p:empty { display: none; }
iframe { flex: 1; border: 0; }
`;

// The socket opens only once the frame listens, so nothing is buffered. The frame never learns the secret.
const SCRIPT = `
const frame = document.querySelector('iframe');
const notice = document.querySelector('p');
let socket;
let retry;

function connect(isFrameFresh) {
  clearTimeout(retry);
  if (socket) {
    socket.onclose = null;
    socket.close();
  }
  socket = new WebSocket('ws://' + location.host + '/feed?secret=' + location.hash.slice(1));
  socket.onopen = () => {
    notice.textContent = '';
    // A frame that has missed changes starts again, and asks for a new picture.
    if (!isFrameFresh) frame.src = frame.src;
  };
  socket.onmessage = ({ data }) => isFrameFresh && frame.contentWindow.postMessage(JSON.parse(data), '${STATELY}');
  socket.onclose = () => {
    notice.textContent = 'Not connected to handraise. Trying again. If it has restarted, open its new link.';
    retry = setTimeout(connect, 2000, false);
  };
}

addEventListener('message', ({ source, origin, data }) => {
  if (source === frame.contentWindow && origin === '${STATELY}' && data?.type === '@statelyai.connected') connect(true);
});
addEventListener('hashchange', () => location.reload());
frame.src = '${STATELY}/inspect';
`;

/** It holds no data. It frames Stately's inspector, and passes it what comes from the socket. */
export const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>handraise inspector</title>
<style>${STYLE}</style>
<p role="status">Loading the inspector from stately.ai, which needs the internet…</p>
<iframe title="Stately inspector" sandbox="allow-scripts allow-same-origin allow-popups"></iframe>
<script>${SCRIPT}</script>
</html>
`;

const hashOf = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

export const PAGE_HEADERS = {
  'Content-Type': 'text/html; charset=utf-8',
  'Referrer-Policy': 'no-referrer',
  'Content-Security-Policy':
    `default-src 'none'; script-src ${hashOf(SCRIPT)}; style-src ${hashOf(STYLE)}; ` +
    `connect-src 'self'; frame-src ${STATELY}; frame-ancestors 'none'`,
};
