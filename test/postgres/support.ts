import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { inject, onTestFinished } from 'vitest';

export const serverUrl = inject('postgres');
export const hasNoServer = serverUrl === undefined;

export const uniqueName = () => `test_${randomBytes(6).toString('hex')}`;

/** Runs SQL on a connection of its own. */
export async function sql(text, url = serverUrl) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** The URL of a store that does not exist yet, and is dropped when the test ends. */
export function scratchStore() {
  const namespace = uniqueName();
  const schema = `handraise_${namespace}`;
  onTestFinished(() => sql(`DROP SCHEMA IF EXISTS ${schema} CASCADE`));
  return { url: urlWith(serverUrl, { namespace }), namespace, schema };
}

export function urlWith(base, { namespace, ...parts }) {
  const url = Object.assign(new URL(base), parts);
  if (namespace) url.searchParams.set('namespace', namespace);
  return url.href;
}
