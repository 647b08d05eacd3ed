// Stands in for the services behind the agent's tools.
import { appendFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { CallContext } from 'handraise';

export const home = resolve(
  process.env.HANDRAISE_HOME || fileURLToPath(new URL('../../.example', import.meta.url)),
);

/** A line in it stands for money that has left the bank. */
export const ledger = join(home, 'agent-ledger.txt');

const BANK_MS = 1000;

const records = new Map([
  ['order 17', { text: 'One teapot, 40 euros.', takesMs: 200 }],
  ['returns policy', { text: 'Broken goods are refunded, by card or voucher.', takesMs: 200 }],
  ['parcel 17', { text: 'Delivered.', takesMs: 3_600_000 }],
]);

export async function lookUp(topic: string, signal: AbortSignal): Promise<string> {
  const record = records.get(topic);
  if (!record) throw new Error(`Nothing is known of "${topic}".`);
  return pause(record.takesMs, record.text, { signal });
}

/** Slow on both sides of the payment, so that you can kill the agent on either. */
export async function refund(
  { order, method }: { order: number; method: string },
  { id }: CallContext,
): Promise<string> {
  await pause(BANK_MS / 2);
  await appendFile(ledger, `${id}: order ${order} by ${method}\n`);
  await pause(BANK_MS / 2);
  return `Paid, with receipt ${id}.`;
}
