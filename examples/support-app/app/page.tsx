import { redirect } from 'next/navigation';
import { connection } from 'next/server';
import { customers, employees, shops } from '../lib/shops';
import { isDemo, signIn } from '../lib/sign-in';

async function enter(role: 'customer' | 'employee', id: string) {
  'use server';
  await signIn(role, id);
  redirect(role === 'customer' ? '/chat' : '/inbox');
}

export default async function SignInPage() {
  // DEMO_SIGN_IN is read as the app runs, and not as it is built.
  await connection();
  if (!isDemo()) {
    return (
      <main className="welcome">
        <h1>Nobody can sign in</h1>
        <p>
          Put your own sign-in in <code>lib/sign-in.ts</code>, or set <code>DEMO_SIGN_IN=1</code> to try the
          app.
        </p>
      </main>
    );
  }
  return (
    <main className="welcome">
      <h1>Support, with a human in the loop</h1>
      <p className="muted">
        Ask for a refund as a customer. Then open another tab, and approve it as their shop.
      </p>
      <ul className="tiers">
        <li>
          <b>Under €50</b> is paid at once
        </li>
        <li>
          <b>Under €500</b> needs one of the staff
        </li>
        <li>
          <b>From €500</b> needs two from finance
        </li>
      </ul>
      <div className="shops">
        {shops.map((shop) => (
          <form key={shop.id} className="card" data-shop={shop.id}>
            <h2>{shop.name}</h2>
            {[...customers, ...employees]
              .filter((person) => person.shop === shop)
              .map((person) => (
                <button
                  key={person.id}
                  className="person"
                  formAction={enter.bind(null, 'team' in person ? 'employee' : 'customer', person.id)}
                >
                  <span className={'team' in person ? 'avatar' : 'avatar filled'} aria-hidden>
                    {person.name[0]}
                  </span>
                  <b>{person.name}</b>{' '}
                  <span className="muted">{'team' in person ? person.team : 'customer'}</span>
                </button>
              ))}
          </form>
        ))}
      </div>
    </main>
  );
}
