import { Client } from 'pg';
import { findPostgres, startPostgres } from '../scripts/postgres-server.js';

/** Gives `work` the URL of an empty database, and drops it afterwards so that its upkeep burdens no other trial. */
export type WithDatabase = <T>(work: (url: string) => Promise<T>) => Promise<T>;

/** Runs a suite beside a throwaway PostgreSQL with the default settings, by which every commit is synced. */
export async function withServer(suite: (withDatabase: WithDatabase) => Promise<void>): Promise<void> {
  const programs = findPostgres();
  if (!programs) return console.log('\nSkipping a suite that needs PostgreSQL. Put its `initdb` on PATH.');
  const server = await startPostgres(programs);
  const admin = new Client(server.url);
  try {
    await admin.connect();
    await suite(async (work) => {
      await admin.query('CREATE DATABASE trial');
      try {
        return await work(new URL('/trial', server.url).href);
      } finally {
        await admin.query('DROP DATABASE trial WITH (FORCE)');
      }
    });
  } finally {
    await admin.end();
    await server.remove();
  }
}
