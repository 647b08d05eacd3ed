import type { ToolNotice } from 'handraise/ai-sdk';
import type { Message } from '../../lib/messages';
import type { Order } from '../../lib/shops';

type Status = ToolNotice['handraise'] | 'working' | 'decided';

const WORDS: Record<Status, string> = {
  working: 'One moment',
  pending: 'Waiting for approval',
  decided: 'No longer waiting',
  succeeded: 'Refunded',
  denied: 'Declined',
  expired: 'Not approved in time',
  cancelled: 'Cancelled',
  failed: 'Payment failed',
  unknown: 'We are checking the payment',
  conflict: 'Already asked for',
};

interface Refund {
  order: number;
  euros: number;
  status: Status;
  reference?: string;
  reason?: string;
}

export function MessageView({ message, all, orders }: { message: Message; all: Message[]; orders: Order[] }) {
  return message.parts.map((part, index) => {
    if (part.type === 'text') {
      return (
        <p key={index} className={`bubble ${message.role}`}>
          {part.text}
        </p>
      );
    }
    const refund = refundIn(part, all);
    return refund && <RefundCard key={index} {...refund} orders={orders} />;
  });
}

function refundIn(part: Message['parts'][number], all: Message[]): Refund | undefined {
  if (part.type === 'data-notice') return part.data;
  if (part.type !== 'tool-refund') return undefined;
  if (part.state === 'input-available') return { ...part.input, status: 'working' };
  if (part.state !== 'output-available') return undefined;
  const { input, output } = part;
  if (!('handraise' in output)) return { ...input, ...output, status: 'succeeded' };
  // A deferred call's output names its prompt, and so does the notice that comes later.
  const hasEnded = all
    .flatMap(({ parts }) => parts)
    .some((other) => other.type === 'data-notice' && other.data.promptId === output.promptId);
  return { ...input, status: output.handraise === 'pending' && hasEnded ? 'decided' : output.handraise };
}

function RefundCard({ order, euros, status, reference, reason, orders }: Refund & { orders: Order[] }) {
  const item = orders.find(({ number }) => number === order)?.item;
  return (
    <article className="card refund" data-status={status}>
      <span className="status">{WORDS[status]}</span>
      <b className="amount">€{euros}</b>
      <p className="muted">
        {item} · order {order} {reference && <span className="reference">· {reference}</span>}
      </p>
      {status === 'denied' && reason && <p>{reason}</p>}
    </article>
  );
}
