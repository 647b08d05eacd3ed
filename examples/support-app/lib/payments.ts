// Stands in for your payment provider's client.
import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import { refundOutput, type refundInput } from './messages';

/** Posts the refund to PAYMENTS_URL. Without one, it only pretends to. */
export async function pay(
  refund: z.infer<typeof refundInput>,
  { idempotencyKey }: { idempotencyKey: string },
): Promise<z.infer<typeof refundOutput>> {
  const url = process.env.PAYMENTS_URL;
  if (!url) {
    console.log(`Paying €${refund.euros} for order ${refund.order}.`);
    return sleep(1500, { reference: `RF-${idempotencyKey.slice(0, 6).toUpperCase()}` });
  }
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'Idempotency-Key': idempotencyKey },
    body: JSON.stringify(refund),
    // A stopping instance waits for this call, so it must end before the host loses patience.
    signal: AbortSignal.timeout(25_000),
  });
  if (!response.ok) throw new Error(`The payment provider answered ${response.status}.`);
  return refundOutput.parse(await response.json());
}
