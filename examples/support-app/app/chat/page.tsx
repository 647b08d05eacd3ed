import { cookies } from 'next/headers';
import { redirect } from 'next/navigation';
import { transcriptOf } from '../../lib/chat-machine';
import { instance } from '../../lib/instance';
import { customerIn } from '../../lib/sign-in';
import { Header } from '../header';
import { Chat } from './chat';

export const metadata = { title: 'Chat' };

export default async function ChatPage() {
  const customer = customerIn(await cookies()) ?? redirect('/');
  const chat = await (await instance()).chats.get(customer.id);
  return (
    <div className="screen" data-shop={customer.shop.id}>
      <Header shop={customer.shop} title="Support" person={customer.name} />
      <Chat key={customer.id} customer={customer} initial={transcriptOf(chat.getSnapshot())} />
    </div>
  );
}
