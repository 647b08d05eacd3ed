import pg from 'pg';
import { HandraiseError, toError, type ErrorCode } from '../../runtime/error.js';

/** The server is shutting down, starting up or out of connections, or it has ended this session. */
const PASSING = /^(08|57P0[1235]|53300|25P0[34])/;

const CAUSES: [sqlState: RegExp, code: ErrorCode, advice: string][] = [
  [/^28/, 'store_denied', 'Check the user and the password in its URL, or in PGPASSWORD'],
  [/^42501/, 'store_denied', 'The user needs CREATE on the database, or to own the schema'],
  [/^3D000/, 'store_failed', 'Create that database, or name another in its URL'],
  [/^25006/, 'store_read_only', 'Connect to the primary server'],
  [/^53100/, 'store_full', 'Nothing was changed. Make room on the server'],
  [
    /^(55P03|57014)/,
    'store_busy',
    'Nothing was changed. Another process has held it for too long; try again',
  ],
  [/^(3F000|42P01|42703|42883|XX00[12])/, 'store_damaged', 'Restore its schema from a backup'],
];

/** The driver's own complaints about what it was given. Trying again cannot mend these. */
const REFUSED_BY_DRIVER = /password|SASL|SSL|certificate/i;

/** Whether the fault is one of the way to the server, so that another connection may succeed. */
export function isConnectionFault(thrown: unknown): boolean {
  if (thrown instanceof HandraiseError) return false;
  if (thrown instanceof pg.DatabaseError) return PASSING.test(thrown.code ?? '');
  return !REFUSED_BY_DRIVER.test(toError(thrown).message);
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
  const sqlState = thrown instanceof pg.DatabaseError ? (thrown.code ?? '') : '28000';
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
