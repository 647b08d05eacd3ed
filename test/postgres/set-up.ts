import { findPostgres, startPostgres } from '../../scripts/postgres-server.js';

/** Gives the tests the URL of a server: `HANDRAISE_TEST_POSTGRES`, or a throwaway one. */
export default async function setUp(project) {
  const given = process.env.HANDRAISE_TEST_POSTGRES;
  if (given) return project.provide('postgres', given);
  const programs = findPostgres();
  if (!programs) {
    const why = 'PostgreSQL is not installed, and HANDRAISE_TEST_POSTGRES names no server';
    if (process.env.CI) throw new Error(`${why}.`);
    return console.warn(`Skipping the PostgreSQL tests: ${why}.`);
  }
  // No test cuts the power, and a server that is killed loses nothing that it has handed to the system.
  const server = await startPostgres(programs, ['fsync=off']);
  project.provide('postgres', server.url);
  return () => server.remove();
}
