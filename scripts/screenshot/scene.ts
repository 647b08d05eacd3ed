import type { Handraise } from '../../src/index.js';

const BEFORE = `export async function refund(order: Order) {
  const charge = await charges.find(order.id);
  await gateway.refund(charge.id, order.total);
  return { refunded: order.total };
}`;

const AFTER = `export async function refund(order: Order) {
  const charge = await charges.find(order.id);
  if (charge.refundedAt) return { refunded: 0 };
  await gateway.refund(charge.id, order.total, {
    idempotencyKey: \`refund-\${order.id}\`,
  });
  return { refunded: order.total };
}`;

/** A morning's inbox: an edit, a command, a question, a blocked task and a review. */
export async function setScene(hr: Handraise): Promise<void> {
  await hr.session('payments').raise({
    title: 'Make refunds safe to retry',
    tool: 'Edit',
    input: { file_path: 'src/billing/refund.ts', old_string: BEFORE, new_string: AFTER },
    expiresIn: '28m',
  });
  await hr.session('release').raise({
    title: 'Publish the release branch',
    tool: 'Bash',
    input: { command: 'git push --force-with-lease origin release/2.4' },
    expiresIn: '12m',
  });
  await hr
    .session('docs')
    .question({ title: 'Which spelling should the guide use?', choices: ['British', 'American'], wait: 0 });

  const board = hr.board();
  const attemptAt = async (key: string, title: string) => {
    await board.add({ key, title });
    const claim = await board.claim({ worker: 'claude' });
    if (claim.status !== 'claimed') throw new Error(`Could not claim ${key}.`);
    return claim.attempt;
  };
  const migration = await attemptAt('migrate', 'Migrate the orders table');
  await migration.block({ reason: 'Staging has 312 orders with no customer. Delete them, or keep them?' });
  const endpoint = await attemptAt('orders-api', 'Serve /orders with paging');
  await endpoint.requestReview({ summary: 'Added cursor paging and 14 tests.' });
}
