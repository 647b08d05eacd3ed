import type { Database, Options } from 'better-sqlite3';
import { HandraiseError, toError } from '../../../base/error.js';
import { installedRequire } from '../../os/installation.js';
import { bestEffort, codeOf } from '../../os/system-calls.js';
import { loadPackage } from '../../packages.js';

const ALLOW_BUILD = 'With pnpm, also run `pnpm approve-builds` and choose better-sqlite3';

/** From version 13 the addon needs Node-API 10, and crashes a Node without it. Only npm picks 12 there by itself. */
const fitsVersion13 = () => Number(process.versions.napi) >= 10;

/** Opens a database, or says what to install. */
export function openDatabase(pathOrImage: string | Buffer, options: Options): Database {
  if (!fitsVersion13()) refuseVersion13();
  try {
    return new (loadPackage('better-sqlite3'))(pathOrImage, options);
  } catch (thrown) {
    const cause = toError(thrown);
    const mend = cause.name === 'SqliteError' ? undefined : mendFor(cause);
    throw mend ? new HandraiseError('store_failed', `${mend} ${ALLOW_BUILD}.`, { cause }) : cause;
  }
}

function mendFor(fault: Error): string | undefined {
  if (installedVersion() === undefined) {
    return (
      'better-sqlite3 is not installed where this program runs, and no bundle can hold its addon, so no SQLite store ' +
      `can be opened. Run \`npm install better-sqlite3@${fitsVersion13() ? 13 : 12}\` there, or use PostgreSQL.`
    );
  }
  if (codeOf(fault) !== 'ERR_DLOPEN_FAILED' && !fault.message.includes('locate the bindings file'))
    return undefined;
  return (
    `The addon of better-sqlite3 has not been built for this Node (${process.version}), so no SQLite store can ` +
    'be opened. Run `npm rebuild better-sqlite3`, or the same with your package manager.'
  );
}

function installedVersion(): string | undefined {
  // oxlint-disable-next-line typescript/no-unsafe-return -- every package's manifest has a version
  return bestEffort((): { version: string } => installedRequire()('better-sqlite3/package.json'))?.version;
}

function refuseVersion13(): void {
  const version = installedVersion();
  if (version === undefined || Number.parseInt(version, 10) < 13) return;
  throw new HandraiseError(
    'store_failed',
    `better-sqlite3 ${version} needs Node 22.14 or later, and would crash this one (${process.version}). ` +
      'Upgrade Node, or add version 12 to your project: `pnpm add better-sqlite3@12`, or the same with your ' +
      `package manager. ${ALLOW_BUILD}.`,
  );
}
