import type { Session } from 'handraise';

export interface Shop {
  orders: readonly number[];
  refund(order: number): void;
}

/** The code under test. It refunds each order that a human approves, and stops if they have gone away. */
export async function refundAll(session: Session, shop: Shop): Promise<'finished' | 'gaveUp'> {
  for (const order of shop.orders) {
    const request = { tool: 'refund', input: { order }, key: order, expiresIn: '10m' };
    const { status } = await session.guard(request, (input) => shop.refund(input.order));
    if (status === 'expired') return 'gaveUp';
  }
  return 'finished';
}
