import { randomUUID } from 'node:crypto';
import { formatDuration } from '../../../base/format-time.js';
import { WaitLimit } from '../../../base/wait-limit.js';
import type { Check } from '../../../runtime/engine/store-upkeep.js';
import { systemClock } from '../../os/system-clock.js';
import { problem } from '../faults.js';
import type { Address } from './address.js';
import { Connection, type Query } from './connection.js';

const MOST_SKEW_MS = 5000;

export function postgresChecks(address: Address, connection: Connection): Record<string, Check> {
  const { schema } = address;
  const query: Query = (text, values) => connection.withRetry((session) => session(text, values));
  const names = async (text: string) => (await query<{ name: string }>(text)).map(({ name }) => name);
  const relations = `(SELECT oid, oid::regclass::text AS name, relkind, relpersistence
    FROM pg_class WHERE relnamespace = '"${schema}"'::regnamespace) AS relation`;

  return {
    async integrity() {
      const invalid = await names(
        `SELECT name FROM ${relations} JOIN pg_index ON indexrelid = oid WHERE NOT indisvalid`,
      );
      const unguarded = await names(
        `SELECT name FROM unnest(ARRAY ['"${schema}".actors', '"${schema}".journal']) AS name WHERE NOT EXISTS (
           SELECT FROM pg_trigger WHERE tgrelid = name::regclass AND tgname = 'note_removal' AND tgenabled <> 'D')`,
      );
      // A store of format 1 has no counts yet.
      const uncounted = await names(
        `SELECT name FROM unnest(ARRAY ['count_added', 'count_moved', 'count_removed']) AS name
         WHERE to_regclass('"${schema}".counts') IS NOT NULL AND NOT EXISTS (
           SELECT FROM pg_trigger WHERE tgrelid = '"${schema}".actors'::regclass AND tgname = name AND tgenabled <> 'D')`,
      );
      return [
        ...uncounted.map((name) =>
          problem(
            `The trigger ${name} of "${schema}".actors is off or missing, so the counts of stats and metrics are wrong.`,
            'Export the store, and import it into a new namespace.',
          ),
        ),
        ...invalid.map((name) => problem(`The index ${name} is invalid.`, `REINDEX INDEX ${name};`)),
        ...unguarded.map((name) =>
          problem(
            `The trigger note_removal of ${name} is off or missing, so a prune would go unnoticed by other processes.`,
            `ALTER TABLE ${name} ENABLE TRIGGER note_removal; or export the store, and import it into a new namespace.`,
          ),
        ),
      ];
    },

    async durability() {
      const off = await names(
        `SELECT name FROM pg_settings WHERE name IN ('fsync', 'full_page_writes') AND setting = 'off'`,
      );
      const unlogged = await names(
        `SELECT name FROM ${relations} WHERE relkind = 'r' AND relpersistence = 'u'`,
      );
      const risk = 'so a crash of the server can lose a claim, and its call could run twice';
      return [
        ...off.map((name) => ({
          ...problem(
            `The server has ${name} off, ${risk}.`,
            `Set ${name} = on in its configuration, and reload it.`,
          ),
          // Some file systems never tear a page.
          ...(name === 'full_page_writes' && { severity: 'warning' as const }),
        })),
        ...unlogged.map((name) =>
          problem(`${name} is unlogged, ${risk}.`, `ALTER TABLE ${name} SET LOGGED;`),
        ),
      ];
    },

    async permissions() {
      const lacking = await names(
        `SELECT string_agg(privilege, ', ') || ' ON ' || name || ' TO ' || quote_ident(current_user) AS name
         FROM ${relations}, unnest(ARRAY ['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS privilege
         WHERE relkind = 'r' AND NOT has_table_privilege(oid, privilege) GROUP BY relation.name`,
      );
      const readOnly = await names(
        `SELECT name FROM pg_settings WHERE name = 'transaction_read_only' AND setting = 'on'`,
      );
      return [
        ...lacking.map((privileges) =>
          problem('This user lacks privileges on a table of the store.', `GRANT ${privileges};`),
        ),
        ...readOnly.map(() =>
          problem(
            'The server takes no writes from this user.',
            'Connect to the primary, and turn default_transaction_read_only off.',
          ),
        ),
      ];
    },

    async bell() {
      if (!address.listens) return [];
      const ring = randomUUID();
      let onHeard = () => {};
      const heard = new Promise<true>((resolve) => (onHeard = () => resolve(true)));
      const onNotification = (payload: string | undefined) => payload === ring && onHeard();
      const listener = new Connection(address, { onNotification });
      try {
        await listener.withRetry((session) => session(`LISTEN "${schema}"`));
        await query(`NOTIFY "${schema}", '${ring}'`);
        if (await WaitLimit.of(systemClock, { wait: '2s' }).race(() => heard)) return [];
      } finally {
        listener.close();
      }
      const message = 'A NOTIFY is not heard, so waiters learn of an answer up to a second late.';
      return [problem(message, 'Connect past the transaction pooler, or add listen=false to the URL.')];
    },

    async clock() {
      const sentAt = Date.now();
      const [row] = await query<{ now: number }>(
        'SELECT extract(epoch FROM clock_timestamp())::float8 * 1000 AS now',
      );
      // The server read its clock at some moment of the round trip.
      const skewMs = row ? Math.max(sentAt - row.now, row.now - Date.now()) : 0;
      if (skewMs <= MOST_SKEW_MS) return [];
      const message = `This host's clock and the server's differ by ${formatDuration(skewMs)}. Deadlines go by the server's.`;
      return [{ severity: 'warning', message, mend: 'Keep both in time with NTP.' }];
    },
  };
}
