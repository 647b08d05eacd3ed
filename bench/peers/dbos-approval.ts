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

/** With its defaults, which wake a waiter by `LISTEN`. This version has no admin server. */
export async function launch(systemDatabaseUrl: string): Promise<void> {
  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl,
    enableOTLP: false,
    tracingEnabled: false,
    logLevel: 'error',
  });
  await DBOS.launch();
}
