import {
  defaultHome,
  hasPassword,
  parseServerUrl,
  schemeOf,
  withoutPassword,
  type Location,
} from '../internal.js';
import { Refusal } from './exit.js';
import { note } from './output/print.js';

/** The flags by which a command in another program's settings finds this store, whatever variables it is given. */
export function savedLocationFlags(
  { home, store }: Location,
  passwordAdvice: string,
): Record<string, string | undefined> {
  return {
    // Left out where it can be, since a project's settings are shared with people who have other homes.
    '--home': home !== defaultHome() || process.env.HANDRAISE_HOME ? home : undefined,
    '--store': store && savedStore(store, passwordAdvice),
  };
}

/** Settings get shared, and anyone on the machine can read a running command's arguments. */
function savedStore(store: string, passwordAdvice: string): string {
  if (store === ':memory:')
    throw new Refusal('Nobody could answer a prompt on a :memory: store. Name a file.');
  if (!schemeOf(store)) return store;
  const url = /^postgres(ql)?:\/\//i.test(store) && parseServerUrl(store);
  if (!url) throw new Refusal('The store is neither a file nor a postgres:// URL, so every call would fail.');
  if (hasPassword(url)) note(`The store's password is left out. ${passwordAdvice}`);
  return withoutPassword(store);
}
