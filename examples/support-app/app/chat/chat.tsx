'use client';

import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport, generateId } from 'ai';
import { useEffect, useRef, useState } from 'react';
import { LONGEST_TEXT, replyIdOf, type Message, type Transcript } from '../../lib/messages';
import type { Customer } from '../../lib/shops';
import { MessageView } from './message-view';
import { useTranscript } from './use-transcript';

const textOf = (message?: Message) => message?.parts.find((part) => part.type === 'text')?.text;

const transport = new DefaultChatTransport<Message>({
  prepareSendMessagesRequest: ({ messages }) => ({
    body: { id: messages.at(-1)?.id, text: textOf(messages.at(-1)) },
  }),
});

export function Chat({ customer, initial }: { customer: Customer; initial: Transcript }) {
  const stored = useTranscript(initial);
  const { messages: latest, setMessages, sendMessage, status } = useChat<Message>({ transport });
  const [draft, setDraft] = useState('');

  // `useChat` streams this tab's latest turn, which is shown until it is stored. A reply that broke off never is.
  const isStored = ({ id }: Message) => stored.messages.some((message) => message.id === id);
  const unstored = latest.filter((one) => !isStored(one) && (one.role === 'user' || status !== 'error'));
  const messages = [...stored.messages, ...unstored];
  const asked = messages.findLast((message) => message.role === 'user' && textOf(message));
  const reply = asked && messages.find(({ id }) => id === replyIdOf(asked.id));
  const isSending = status === 'submitted' || status === 'streaming';
  const isReplying = isSending || stored.isReplying;

  function send(text: string, id = generateId()) {
    setMessages([]);
    void sendMessage({ id, role: 'user', parts: [{ type: 'text', text }] });
  }

  const log = useRef<HTMLDivElement>(null);
  const replyText = textOf(reply);
  useEffect(() => {
    log.current?.scrollTo({ top: log.current.scrollHeight });
  }, [messages.length, replyText, isReplying]);

  return (
    <main className="chat">
      <aside className="orders">
        <h2>Your orders</h2>
        {customer.orders.map(({ number, item, price }) => (
          <button key={number} disabled={isSending} onClick={() => send(`Please refund order ${number}.`)}>
            <b>{item}</b>
            <span className="muted">
              #{number} · €{price}
            </span>
            <span className="hint">Ask for a refund</span>
          </button>
        ))}
      </aside>
      <div className="log" role="log" aria-label="Messages" ref={log}>
        <p className="bubble assistant">Hello {customer.name}! How can I help?</p>
        {messages.map((message) => (
          <MessageView key={message.id} message={message} all={messages} orders={customer.orders} />
        ))}
        {asked && isReplying && !replyText && (
          <p className="bubble assistant typing" role="status" aria-label="Typing">
            <i /> <i /> <i />
          </p>
        )}
        {asked && !isReplying && !reply && (
          <p className="problem" role="alert">
            We could not answer that.{' '}
            <button onClick={() => send(textOf(asked) ?? '', asked.id)}>Try again</button>
          </p>
        )}
      </div>
      <form
        className="composer"
        onSubmit={(event) => {
          event.preventDefault();
          send(draft.trim());
          setDraft('');
        }}
      >
        <input
          aria-label="Message"
          placeholder="Write a message"
          maxLength={LONGEST_TEXT}
          value={draft}
          onChange={(event) => setDraft(event.target.value)}
        />
        <button className="primary" disabled={isSending || !draft.trim()}>
          Send
        </button>
      </form>
    </main>
  );
}
