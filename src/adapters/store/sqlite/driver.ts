import { createRequire } from 'node:module';
import Sqlite, { type Database, type Options } from 'better-sqlite3';
import { HandraiseError, toError } from '../../../base/error.js';
import { bestEffort, codeOf } from '../../os/system-calls.js';

const ALLOW_BUILD = 'With pnpm, also run `pnpm approve-builds` and choose better-sqlite3';

/** Opens a database, or says what to install. */
export function openDatabase(pathOrImage: string | Buffer, options: Options): Database {
  requireFittingDriver();
  try {
    return new Sqlite(pathOrImage, options);
  } catch (thrown) {
    const cause = toError(thrown);
    if (codeOf(cause) !== 'ERR_DLOPEN_FAILED' && !cause.message.includes('locate the bindings file'))
      throw cause;
    throw new HandraiseError(
      'store_failed',
      `The addon of better-sqlite3 has not been built for this Node (${process.version}), so no SQLite store can ` +
        `be opened. Run \`npm rebuild better-sqlite3\`, or the same with your package manager. ${ALLOW_BUILD}.`,
      { cause },
    );
  }
}

/** From version 13 the addon needs Node-API 10, and crashes a Node without it. Only npm picks 12 there by itself. */
function requireFittingDriver(): void {
  if (Number(process.versions.napi) >= 10) return;
  const manifest = bestEffort((): { version: string } =>
    // oxlint-disable-next-line typescript/no-unsafe-return -- every package's manifest has a version
    createRequire(import.meta.url)('better-sqlite3/package.json'),
  );
  if (!manifest || Number.parseInt(manifest.version, 10) < 13) return;
  throw new HandraiseError(
    'store_failed',
    `better-sqlite3 ${manifest.version} needs Node 22.14 or later, and would crash this one (${process.version}). ` +
      'Upgrade Node, or add version 12 to your project: `pnpm add better-sqlite3@12`, or the same with your ' +
      `package manager. ${ALLOW_BUILD}.`,
  );
}
