import { HandraiseError, toError, type ErrorCode } from '../../../base/error.js';
import { pg } from './driver.js';

/** The server is shutting down, starting up or out of connections, or it has ended this session. */
const TRANSIENT = /^(08|57P0[1235]|53300|25P0[34])/;

const LOGIN_ADVICE = 'Check the user and the password in its URL, in PGPASSWORD or in ~/.pgpass';

/** PgBouncer gives all its refusals the state of a broken connection. Here each has the nearest of PostgreSQL's own. */
const POOLER_REFUSALS: [message: RegExp, sqlState: string][] = [
  [
    /authentication failed|auth failed|no such user|login rejected|wrong password type|SSL required/i,
    '28000',
  ],
  [/no such database|database .* does not exist/i, '3D000'],
  [/unsupported startup parameter|pooling mode/i, 'F0000'],
];

export const NO_PRIMARY = 'no server there takes writes, as during a failover';

const CAUSES: [sqlState: RegExp, code: ErrorCode, advice: string][] = [
  [/^28/, 'store_denied', LOGIN_ADVICE],
  [
    /^42501/,
    'store_denied',
    'To make a store, the user needs CREATE on the database, or to own the schema; to use one, it needs USAGE on the schema, and SELECT, INSERT, UPDATE and DELETE on its tables',
  ],
  [/^3D000/, 'store_failed', 'Create that database, or name another in its URL'],
  [/^25006/, 'store_read_only', 'Connect to the primary server'],
  [
    /^F0000/,
    'store_failed',
    'Check the parameters of its URL, and that a pooler is in session or transaction mode',
  ],
  [/^53100/, 'store_full', 'Nothing was changed. Make room on the server'],
  [
    /^(55P03|57014)/,
    'store_busy',
    'Nothing was changed. Another process has held it for too long; try again',
  ],
  [/^(3F000|42P01|42703|42883|XX00[12])/, 'store_damaged', 'Restore its schema from a backup'],
];

/** The driver's own complaints as it connects. Trying again cannot mend these. */
const REFUSALS: [message: RegExp, advice: string][] = [
  [/password|SASL/i, LOGIN_ADVICE],
  [/SSL|certificate/i, 'Check `sslmode` and `sslrootcert` in its URL'],
];

/** The error for a refused login or certificate, or nothing if the failure is of another kind. */
export function refusalOf(thrown: unknown, label: string): HandraiseError | undefined {
  const error = toError(thrown);
  // The system's message has the name of the host, which may contain any word.
  if (error instanceof pg.DatabaseError || 'syscall' in error) return undefined;
  const [, advice] = REFUSALS.find(([pattern]) => pattern.test(error.message)) ?? [];
  return advice === undefined ? undefined : cannotConnect('store_denied', error, label, advice);
}

/** For an error before connecting, as when the driver reads the certificates and keys that the URL names. */
export function unusableUrl(thrown: unknown, label: string): HandraiseError {
  return cannotConnect('store_failed', toError(thrown), label, 'Check the parameters of its URL');
}

function cannotConnect(code: ErrorCode, { message }: Error, label: string, advice: string): HandraiseError {
  return new HandraiseError(code, `Cannot connect to the store at ${label}: ${message}. ${advice}.`);
}

export function serverTooOld(label: string, version: string | undefined): HandraiseError {
  return new HandraiseError(
    'store_failed',
    `The server at ${label} is PostgreSQL ${version}, and handraise needs 13 or later. Nothing was changed.`,
  );
}

export function onlyStandbys(label: string): HandraiseError {
  return new HandraiseError(
    'store_read_only',
    `The store at ${label} is on a server that takes no writes. Connect to the primary server.`,
  );
}

function sqlStateOf(thrown: unknown): string {
  if (!(thrown instanceof pg.DatabaseError)) return '';
  const refusal =
    thrown.code === '08P01' && POOLER_REFUSALS.find(([pattern]) => pattern.test(thrown.message));
  return refusal ? refusal[1] : (thrown.code ?? '');
}

/** Whether the server refused a write because it takes none. */
export const isReadOnlyFault = (thrown: unknown): boolean => sqlStateOf(thrown) === '25006';

/** Whether an earlier statement has failed, in a transaction that has yet to be rolled back. */
export const isInFailedTransaction = (thrown: unknown): boolean => sqlStateOf(thrown) === '25P02';

/** Whether the connection itself failed, so that another may succeed. */
export function isConnectionFault(thrown: unknown): boolean {
  if (thrown instanceof HandraiseError) return false;
  return !(thrown instanceof pg.DatabaseError) || TRANSIENT.test(sqlStateOf(thrown));
}

/** Turns what the driver threw into the error that the port promises. The server never repeats a password. */
export function toStoreError(thrown: unknown, label: string): HandraiseError {
  if (thrown instanceof HandraiseError) return thrown;
  // A host with several addresses fails with one error for each, and no message of its own.
  const { message } = toError(thrown instanceof AggregateError ? thrown.errors[0] : thrown);
  if (isConnectionFault(thrown)) {
    return new HandraiseError(
      'store_unreachable',
      `Cannot reach the store at ${label}: ${message}. Nothing was changed. Check the host and the port, and that the server is up.`,
    );
  }
  const sqlState = sqlStateOf(thrown);
  const [, code = 'store_failed', advice = 'What was saved before is safe'] =
    CAUSES.find(([pattern]) => pattern.test(sqlState)) ?? [];
  return new HandraiseError(code, `The store at ${label} refused: ${message}. ${advice}.`);
}

export function inDoubt(label: string, why: string): HandraiseError {
  return new HandraiseError(
    'store_in_doubt',
    `The connection to the store at ${label} broke during a commit, and ${why}. ` +
      'The change may or may not have been made: look before you repeat it.',
  );
}
