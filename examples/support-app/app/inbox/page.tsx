import { cookies } from 'next/headers';
import { redirect } from 'next/navigation';
import { customers } from '../../lib/shops';
import { employeeIn } from '../../lib/sign-in';
import { Header } from '../header';
import { Inbox } from './inbox';

export const metadata = { title: 'Approvals' };

export default async function InboxPage() {
  const { id, name, shop, team } = employeeIn(await cookies()) ?? redirect('/');
  const orders = customers
    .filter((customer) => customer.shop === shop)
    .flatMap((customer) => customer.orders);
  return (
    <div className="screen" data-shop={shop.id}>
      <Header shop={shop} title="Approvals" person={`${name}, ${team}`} />
      <Inbox key={id} employeeId={id} orders={orders} />
    </div>
  );
}
