import assert from 'node:assert/strict';
import { DBOS } from '@dbos-inc/dbos-sdk';
import { now } from '../workloads/child.js';
import { callNumber } from '../workloads/rounds.js';

// The least that DBOS needs: a workflow that holds the call and waits for a message. It gives the time it resumed.
const approval = DBOS.registerWorkflow(
  async (_call: unknown) => {
    assert.equal(await DBOS.recv(), 'approved');
    return now();
  },
  { name: 'approval' },
);

export const ask = (n: number) => DBOS.startWorkflow(approval, { workflowID: `call-${n}` })(callNumber(n));
