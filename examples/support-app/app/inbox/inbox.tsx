'use client';

import type { Prompt } from 'handraise';
import { createClient } from 'handraise/client';
import { useEffect, useState, useSyncExternalStore, useTransition } from 'react';
import { refundInput } from '../../lib/messages';
import type { Order } from '../../lib/shops';

const client = createClient({ url: '/approvals' });

const STATUS = { connecting: 'Connecting', live: 'Live', stale: 'Reconnecting', refused: 'Signed out' };

export function Inbox({ employeeId, orders }: { employeeId: string; orders: Order[] }) {
  const [inbox] = useState(() => client.liveInbox());
  const { status, items, person } = useSyncExternalStore(
    inbox.subscribe,
    inbox.getSnapshot,
    inbox.getServerSnapshot,
  );
  const [note, setNote] = useState('');
  const prompts = items.filter((item) => item.kind !== 'task');

  // Another tab has signed in as somebody else, and this one must not vote under the old name.
  useEffect(() => {
    if (person && person.by !== employeeId) location.reload();
  }, [person, employeeId]);

  return (
    <main className="inbox">
      <h2>
        Waiting for you
        <span className="status" data-status={status}>
          {STATUS[status]}
        </span>
      </h2>
      <p className="note" role="status">
        {note}
      </p>
      {prompts.map((prompt) => (
        <Request key={prompt.id} prompt={prompt} orders={orders} onAnswer={setNote} />
      ))}
      {status === 'live' && prompts.length === 0 && <p className="empty muted">Nothing waits for you.</p>}
    </main>
  );
}

function Request(props: { prompt: Prompt; orders: Order[]; onAnswer: (note: string) => void }) {
  const { id, title, input, state, digest, approvers: [quorum] = [] } = props.prompt;
  const order = props.orders.find(({ number }) => number === refundInput.safeParse(input).data?.order);
  const [reason, setReason] = useState('');
  const [isSending, startSending] = useTransition();

  const answer = (verb: 'approve' | 'deny', click: { detail: number }) =>
    startSending(async () => {
      // By the second click of a double-click, the next request may have moved up under the pointer.
      if (click.detail > 1) return;
      try {
        const { status } = await client.prompts[verb](id, { digest, reason: reason.trim() || undefined });
        if (status === 'counted') props.onAnswer(`${title}: your vote is in, and it needs another.`);
        else if (status !== 'recorded') props.onAnswer(`${title}: nothing has changed (${status}).`);
        else props.onAnswer(`${title}: ${verb === 'approve' ? 'approved' : 'declined'}.`);
      } catch {
        props.onAnswer(`${title}: your answer may not have arrived. If it is still listed, answer again.`);
      }
    });

  return (
    <article className="card request" aria-label={title}>
      <h3>{title}</h3>
      {order && (
        <p className="muted">
          {order.item} · order {order.number} · cost €{order.price}
        </p>
      )}
      {state === 'pending' ? (
        <>
          <p className="votes">
            {quorum
              ? `${quorum.votes.length} of ${quorum.count} approvals from finance`
              : 'Needs one approval'}
            {quorum?.votes.map((name) => ` · ${name}`)}
          </p>
          <div className="answer">
            <input
              aria-label="Reason"
              placeholder="A reason for the customer"
              maxLength={500}
              value={reason}
              onChange={(event) => setReason(event.target.value)}
            />
            <button disabled={isSending} onClick={(click) => answer('deny', click)}>
              Decline
            </button>
            <button disabled={isSending} onClick={(click) => answer('approve', click)} className="primary">
              Approve
            </button>
          </div>
        </>
      ) : (
        // The handler's own page deals with what is rare, such as a payment that a crash cut short.
        <p className="votes">
          {state === 'unknown'
            ? 'This may or may not have been paid.'
            : 'This is approved, and not yet paid.'}{' '}
          <a href={`/approvals#/inbox/${id}`}>Look into it</a>
        </p>
      )}
    </article>
  );
}
