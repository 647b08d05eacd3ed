// All that this app says about approvals, but for the inbox's route. handraise keeps the rest.
import type { ConfigInput, Handraise } from 'handraise';
import { guardTools, runDeferred, type DeferredResult } from 'handraise/ai-sdk';
import { toolsFor } from './refund-tool';
import { customerWith, type Customer } from './shops';

export const config = {
  // A customer's id, such as `acme/ada`, is their session. So its prompts are for the group `acme` alone.
  prompts: { tenantSeparator: '/' },
  rules: [{ allow: 'refund', input: { euros: { over: 0, under: 50 } } }],
} satisfies ConfigInput;

export const guardedTools = (hr: Handraise, customer: Customer) =>
  guardTools(toolsFor(customer), {
    session: hr.session(customer.id),
    mode: 'defer',
    expiresIn: '3d',
    request: ({ input: { order, euros } }) => ({
      // One refund for each order, however often a request or the model repeats it.
      key: order,
      title: `Refund €${euros} to ${customer.name}`,
      approvers: euros >= 500 ? { group: `${customer.shop.id}/finance`, count: 2 } : undefined,
      editable: false,
    }),
  });

export const payApprovedRefunds = (hr: Handraise, onResult: (result: DeferredResult) => unknown) =>
  runDeferred(hr, { name: 'refunds', tools: ({ session }) => toolsFor(customerWith(session)), onResult });
