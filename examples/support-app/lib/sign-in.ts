// Replace this file with your own sign-in. Here anybody may pick any name, so it is off unless DEMO_SIGN_IN=1.
import type { Identity } from 'handraise';
import { cookies } from 'next/headers';
import { customers, employees, type Employee } from './shops';

type Cookies = Pick<Awaited<ReturnType<typeof cookies>>, 'get'>;

export const isDemo = () => process.env.DEMO_SIGN_IN === '1';

const idIn = (jar: Cookies, name: string) => (isDemo() ? jar.get(name)?.value : undefined);

export const customerIn = (jar: Cookies) => customers.find(({ id }) => id === idIn(jar, 'customer'));

export const employeeIn = (jar: Cookies) => employees.find(({ id }) => id === idIn(jar, 'employee'));

/** A cookie for each role, so that one browser can be a customer in one tab and an approver in another. */
export async function signIn(role: 'customer' | 'employee', id: string): Promise<void> {
  (await cookies()).set(role, id, { httpOnly: true, sameSite: 'lax' });
}

export const identityOf = ({ id, shop, team }: Employee): Identity => ({
  by: id,
  // No shop's id has a slash, so no shop can be taken for another's team.
  groups: [shop.id, `${shop.id}/${team}`],
});
