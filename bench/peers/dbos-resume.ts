import assert from 'node:assert/strict';
import { DBOSClient } from '@dbos-inc/dbos-sdk';
import { relay } from '../workloads/relay.js';
import { ask } from './dbos-approval.js';
import { launch } from './dbos-launch.js';

const [, url] = process.argv.slice(2);
assert.ok(url);

await relay({
  async asker() {
    await launch(url);
    return async (n) => {
      const workflow = await ask(n);
      return { id: workflow.workflowID, resumedAt: workflow.getResult() };
    };
  },
  async answerer() {
    const client = await DBOSClient.create({ systemDatabaseUrl: url });
    return (id) => client.send(id, 'approved');
  },
});
