// Guards one refund of 900 that sam asks for. Its effect is a line in the ledger.
import { appendFileSync } from 'node:fs';
import { open } from '../../src/index.js';
import { options, say } from '../support/inside-program.js';

const { home, ledger, approvers } = options;
const hr = await open({ home, onWarning() {} });

const request = { tool: 'refund', input: { amount: 900 }, key: 'order-17', requester: 'sam', approvers };
const outcome = await hr
  .session('shop')
  .guard({ ...request, expiresIn: '1h', onOpen: say }, ({ amount }) => appendFileSync(ledger, `${amount}\n`));
say(outcome);
await hr.close();
