import type { OpenedOlderStore } from '../open-older-store.js';
import { parseAddress } from './address.js';
import { postgresChecks } from './checks.js';
import { Connection, type Query } from './connection.js';
import { workUnderWay } from './migrate.js';
import { inspect, isOlder } from './format.js';

export async function openIfOlder(url: string): Promise<OpenedOlderStore | undefined> {
  const address = parseAddress(url);
  const connection = new Connection(address);
  const query: Query = (text, values) => connection.withRetry((session) => session(text, values));
  const close = () => connection.close();
  try {
    const { format } = await inspect(query, address);
    if (isOlder(format))
      return {
        work: workUnderWay(query, address, format),
        checks: postgresChecks(address, connection),
        close,
      };
    close();
    return undefined;
  } catch (error) {
    close();
    throw error;
  }
}
