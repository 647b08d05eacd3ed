import type Sqlite from 'better-sqlite3';
import type pg from 'pg';
import type * as connectionString from 'pg-connection-string';
import type pidusage from 'pidusage';

export interface Packages {
  'better-sqlite3': typeof Sqlite;
  pg: typeof pg;
  'pg-connection-string': typeof connectionString;
  pidusage: typeof pidusage;
}

export const bundled: { [Name in keyof Packages]: () => Packages[Name] };
