import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { text as readBody } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Both platforms allow about one message a second in a chat, and a short burst. */
const BURST = 8;

/**
 * What the stand-ins for Slack and Telegram share: a server on loopback, the messages that a user would see, and
 * faults. `serve(request, body)` gives `{ method, reply }`, and `reply()` gives `{ status, headers, json }`.
 *
 * A message is `{ id, chat, headline, text, buttons: [{ label, data }], sent }`, where `sent` is the request.
 */
export async function startStandIn({ now, serve }) {
  const changes = new EventEmitter().setMaxListeners(0);
  const allowances = new Map();
  const standIn = {
    messages: [],
    /** What was said to one user alone. */
    remarks: [],
    /** The name of each method that was called. */
    calls: [],
    /** Requests that the real platform documents as malformed. A test ends with none. */
    complaints: [],
    /** From a method's name to `'down'`, `'hang'`, `'lostReply'`, an HTTP status, or nothing. */
    fault: () => {},
    changed: () => changes.emit('change'),
    async until(look) {
      for (;;) {
        const found = look();
        if (found) return found;
        await once(changes, 'change');
      }
    },
    /** The latest message whose text has all of these, once there is one. */
    message: (...parts) =>
      standIn.until(() =>
        standIn.messages.findLast(({ text }) => parts.every((part) => text.includes(part))),
      ),
    remark: (user, part) =>
      standIn.until(() => standIn.remarks.find((one) => one.user === user && one.text.includes(part))),
    called: (method, times = 1) =>
      standIn.until(() => standIn.calls.filter((one) => one === method).length >= times),
    /** Takes one message from the chat's allowance. Gives the seconds to wait if it has none. */
    retryAfter(chat) {
      const { left = BURST, at = now() } = allowances.get(chat) ?? {};
      const allowance = Math.min(BURST, left + (now() - at) / 1000);
      allowances.set(chat, { left: allowance < 1 ? allowance : allowance - 1, at: now() });
      return allowance < 1 ? BURST : 0;
    },
  };

  const server = createServer((request, response) => void respond(request, response));
  async function respond(request, response) {
    const { method, reply } = serve(request, await readBody(request), response);
    const fault = standIn.fault(method);
    standIn.calls.push(method);
    const replying =
      fault === undefined || fault === 'lostReply' ? reply() : { status: fault, json: 'Bad Gateway' };
    standIn.changed();
    const { status = 200, headers, json } = await replying;
    if (fault === 'down' || fault === 'lostReply') response.destroy();
    else if (fault !== 'hang')
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(typeof json === 'string' ? json : JSON.stringify(json));
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
    if (standIn.complaints.length > 0) throw new Error(standIn.complaints.join('\n'));
  });
  return Object.assign(standIn, { server, url: `http://127.0.0.1:${server.address().port}` });
}

export function buttonOf(message, label) {
  const button = message.buttons.find((one) => one.label === label);
  if (!button) throw new Error(`There is no button "${label}" in: ${JSON.stringify(message)}`);
  return button;
}
