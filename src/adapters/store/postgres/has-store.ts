import { parseAddress } from './address.js';
import { Connection } from './connection.js';
import { inspect } from './schema.js';

const SILENCE_MS = 15_000;

/** Whether the URL's namespace has a store. It makes none. */
export async function hasPostgresStore(url: string): Promise<boolean> {
  const address = parseAddress(url);
  const connection = new Connection(address, { patienceMs: () => 0, silenceMs: SILENCE_MS });
  const { format } = await connection
    .persist((query) => inspect(query, address))
    .finally(() => connection.close());
  return format > 0;
}
