import { tool } from 'ai';
import { currentCall } from 'handraise';
import { refundInput } from './messages';
import { pay } from './payments';
import type { Customer } from './shops';

/** The model chooses the input, so the schema holds it to this customer's orders and their prices. */
export const toolsFor = ({ orders }: Customer) => ({
  refund: tool({
    description: 'Refunds an order, in whole or in part. An order can be refunded once.',
    inputSchema: refundInput.refine(
      ({ order, euros }) => orders.some(({ number, price }) => number === order && euros <= price),
      'The customer has no such order, or it cost less.',
    ),
    execute: (refund) => pay(refund, { idempotencyKey: currentCall().id }),
  }),
});
