import Database from 'better-sqlite3';
import { Client } from 'pg';

/** Runs SQL on a store of either sort, behind the runtime's back. */
export async function runSql(store: string, text: string): Promise<void> {
  if (!store.startsWith('postgres:')) return void new Database(store).exec(text).close();
  const client = new Client(store);
  await client.connect();
  await client
    .query(`SET search_path = handraise_${new URL(store).searchParams.get('namespace')}; ${text}`)
    .finally(() => client.end());
}
