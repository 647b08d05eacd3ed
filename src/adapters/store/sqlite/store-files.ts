import {
  chmodSync,
  closeSync,
  existsSync,
  openSync,
  readFileSync,
  readSync,
  realpathSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from 'better-sqlite3';
import type { HandraiseError } from '../../../base/error.js';
import { bestEffort, codeOf } from '../../os/system-calls.js';
import { storeReplaced } from '../faults.js';
import { CHECKPOINT_AT_PAGES, Connection } from './connection.js';
import { foreign, logOfAnother, logWithoutFile } from './faults.js';

/*
 * SQLite goes on with the files that it has open, whatever becomes of their names, and applies a log to whichever
 * database it finds beside it. So the files are watched from outside, by `stat`. The database and its -shm file
 * are never opened here: closing any descriptor of a file drops every lock that this process holds on it.
 */

/** How long another program's checkpoint may take between its first write and its record of that. */
const CHECKPOINT_MS = 1000;
/** The coarsest step of a file system's clock. Within it, a folder could change again and keep its time. */
export const FOLDER_SETTLES_MS = 2000;
const EMPTY_LOG = 'empty';
/** In a note, in place of an inode: no database goes with that log any more. */
const OVERWRITTEN = 'overwritten';

/** The database as it was at some time. */
interface Sighting {
  modifiedAt: string;
  size: number;
  /** Names the log's present round, if no checkpoint has been made in it. Only a checkpoint writes to the database. */
  quietRound: string | undefined;
}

/** What the `-pair` file says: which database a log belongs to. */
interface Note extends Sighting {
  log: string;
  inode: string;
  /** A time of modification that is known to come from `touch`. */
  touchedAt?: string | undefined;
}

/**
 * Makes the file if it is missing, and gives its real path, so that every route to it finds the same side
 * files. SQLite would make it readable by all; its own side files copy the mode that is set here.
 */
export function prepareStoreFile(path: string): string {
  // The log comes first: while another process makes the store, the file has its header before the log has data.
  const log = `${bestEffort(() => realpathSync(path)) ?? path}-wal`;
  if (sizeOf(log) > 0 && sizeOf(path) === 0) throw logWithoutFile(path, log);
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));

  const stats = statSync(path);
  if (stats.isDirectory()) throw foreign(path, 'a folder');
  if (!stats.isFile()) throw foreign(path, 'a device, pipe or socket');
  // SQLite takes a file of one byte for an empty one, and would overwrite it.
  if (stats.size === 1) throw foreign(path, 'some other kind of file');
  if (stats.size === 0) bestEffort(() => chmodSync(path, stats.mode & 0o600));
  const file = realpathSync(path);
  noteTouch(file);
  return file;
}

/** Refuses a log that was written for another database, as when a backup has been put in that one's place. */
export function checkLogBelongs(file: string, readonly: Database): void {
  const note = readNote(file);
  if (!note || note.log !== logIdentity(file) || sizeOf(`${file}-wal`) === 0) return;
  if (note.inode !== statOf(file)?.inode) throw logOfAnother(file);
  if (!wasOverwritten(file, readonly, note)) return;
  // A process that was killed in its last checkpoint leaves the same signs, and a sound database.
  if (bestEffort(() => readonly.pragma('integrity_check(1)', { simple: true })) !== 'ok')
    throw logOfAnother(file);
}

/** Notices when the files of an open store are removed, replaced or overwritten. It then closes the connection. */
export class StoreFiles {
  readonly #file: string;
  readonly #connection: Connection;
  readonly #inodes: Map<string, string | undefined>;
  #seen: Sighting;
  /** The folder as it was when each of those was last found in it. */
  #checkedFolder: string | undefined;
  #fault: HandraiseError | undefined;

  constructor(file: string, connection: Connection) {
    this.#file = file;
    this.#connection = connection;
    this.#inodes = new Map([file, `${file}-wal`, `${file}-shm`].map((path) => [path, statOf(path)?.inode]));
    this.#seen = this.#look();
  }

  /** Cheap enough for every transaction. If not, `verify` tells whether it matters. */
  get areAsSeen(): boolean {
    return !this.#fault && !this.#findMoved() && !this.#isModified();
  }

  /** Throws `store_replaced`. It learns most while no transaction is open. */
  async verify(): Promise<void> {
    if (this.areAsSeen) return;
    if (this.#seemsOverwritten()) await sleep(CHECKPOINT_MS);
    this.#closeIfReplaced();
    if (this.#fault) throw this.#fault;
    if (this.#isIdle) this.#seen = this.#look();
  }

  /** The first commit after a checkpoint begins a new round of the log. */
  noteCommit(): void {
    const { quietRound = EMPTY_LOG } = this.#seen;
    if (quietRound.startsWith(EMPTY_LOG) && this.#isIdle && this.areAsSeen)
      this.#seen = this.#look(this.#seen);
  }

  close(): void {
    // There is no time to tell a checkpoint from an overwrite, and a log that is left unfolded loses nothing.
    if (this.#isIdle && (this.#findMoved() || this.#seemsOverwritten())) this.#closeUnfolded();
    this.#connection.close();
  }

  get #isIdle(): boolean {
    return this.#connection.db.open && !this.#connection.db.inTransaction;
  }

  /**
   * No file moves unless its folder changes, so it asks about that first. Since Linux 6.13, a `stat` of the log makes
   * the next write give it a new time, and so update its metadata too.
   */
  #findMoved(): string | undefined {
    const folder = settledStateOf(dirname(this.#file));
    if (folder !== undefined && folder === this.#checkedFolder) return undefined;
    for (const [path, inode] of this.#inodes) if ((statOf(path)?.inode ?? inode) !== inode) return path;
    this.#checkedFolder = folder;
    return undefined;
  }

  #isModified(): boolean {
    return (statOf(this.#file)?.modifiedAt ?? this.#seen.modifiedAt) !== this.#seen.modifiedAt;
  }

  /** By this process's last sighting, or by that of another which has committed since. */
  #seemsOverwritten(): boolean {
    if (!this.#isIdle || this.#findMoved() || !this.#isModified()) return false;
    noteTouch(this.#file);
    const { db } = this.#connection;
    return [this.#seen, readNote(this.#file)].some((one) => one && wasOverwritten(this.#file, db, one));
  }

  #closeIfReplaced(): void {
    if (!this.#connection.db.open) return;
    const moved = this.#findMoved();
    const isOverwritten = !moved && (sizeOf(this.#file) === 0 || this.#seemsOverwritten());
    if (!moved && !isOverwritten) return;
    if (isOverwritten) this.#writeNote({ ...this.#seen, inode: OVERWRITTEN });
    const how = moved ? `${moved} has been removed or replaced` : 'another program has written over its file';
    this.#fault = storeReplaced(this.#file, how);
    this.#closeUnfolded();
  }

  /** The last connection to close folds its log into the database, unless that has moved or it is read-only. */
  #closeUnfolded(): void {
    const isOurInode = statOf(this.#file)?.inode === this.#inodes.get(this.#file);
    // A log that has only lost its name is all that is left of the latest commits.
    const isLogWanted = !existsSync(`${this.#file}-wal`) && !this.#isModified();
    const last =
      isOurInode && !isLogWanted && sizeOf(this.#file) > 0
        ? bestEffort(() => new Connection(this.#file, { busyTimeoutMs: 0, readonly: true }))
        : undefined;
    bestEffort(() => last?.db.pragma('user_version'));
    this.#connection.close(this.#fault);
    last?.close();
  }

  #look(before?: Sighting): Sighting {
    // In this order, a checkpoint that comes between the two ends the round that was seen.
    const quietRound = quietRoundOf(this.#file, this.#connection.db);
    const { inode = '', modifiedAt = '', size = 0 } = statOf(this.#file) ?? {};
    if (!before || quietRound !== before.quietRound) this.#writeNote({ inode, modifiedAt, size, quietRound });
    return { modifiedAt, size, quietRound };
  }

  #writeNote(fields: Omit<Note, 'log'>): void {
    writeNote(this.#file, {
      log: logIdentity(this.#file),
      touchedAt: readNote(this.#file)?.touchedAt,
      ...fields,
    });
  }
}

function writeNote(file: string, note: Note): void {
  const path = `${file}-pair`;
  // Not by truncating: another process would read an empty note meanwhile.
  bestEffort(() =>
    writeFileSync(path, JSON.stringify(note).padEnd(255) + '\n', {
      flag: existsSync(path) ? 'r+' : 'w',
      mode: 0o600,
    }),
  );
}

/**
 * `touch` gives a file the same time of access, modification and change, and a write leaves the first as it was.
 * The next read wipes out that sign, so whoever sees it first notes it for the others.
 */
function noteTouch(file: string): void {
  const stats = bestEffort(() => statSync(file));
  if (!stats || stats.atimeMs !== stats.mtimeMs || stats.ctimeMs !== stats.mtimeMs) return;
  const note = readNote(file);
  if (note?.size === stats.size) writeNote(file, { ...note, touchedAt: String(stats.mtimeMs) });
}

function wasOverwritten(file: string, db: Database, { modifiedAt, quietRound }: Sighting): boolean {
  const now = statOf(file)?.modifiedAt;
  return (
    quietRound !== undefined &&
    now !== modifiedAt &&
    (now === undefined || now !== readNote(file)?.touchedAt) &&
    quietRoundOf(file, db) === quietRound
  );
}

function quietRoundOf(file: string, db: Database): string | undefined {
  return bestEffort(() => {
    const stats = statSync(`${file}-wal`, { bigint: true });
    if (stats.size === 0n) return `${EMPTY_LOG} since ${stats.mtimeNs}`;
    const progress = db
      .prepare<[], { log: number; checkpointed: number }>('PRAGMA wal_checkpoint(NOOP)')
      .get();
    const isQuiet = progress?.checkpointed === 0 && progress.log > 0 && progress.log < CHECKPOINT_AT_PAGES;
    return isQuiet ? saltOf(`${file}-wal`) : undefined;
  });
}

/** Bytes 16 to 23 of a log's header, which are new for each round. SQLite takes no lock on that file. */
function saltOf(log: string): string {
  const salt = Buffer.alloc(8);
  const descriptor = openSync(log, 'r');
  try {
    readSync(descriptor, salt, { position: 16 });
  } finally {
    closeSync(descriptor);
  }
  return salt.toString('hex');
}

/** With its time of birth, since an inode is soon used again. A copy of a whole home has another log. */
function logIdentity(file: string): string {
  const stats = bestEffort(() => statSync(`${file}-wal`, { bigint: true }));
  return `${stats?.ino} ${stats?.birthtimeNs}`;
}

// oxlint-disable-next-line typescript/no-unsafe-return -- only this file writes the note, and its fields are only compared
const readNote = (file: string) => bestEffort((): Note => JSON.parse(readFileSync(`${file}-pair`, 'utf8')));

const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Differs after any later change to the folder's entries. Nothing, while that cannot be promised. */
function settledStateOf(folder: string): string | undefined {
  const stats = bestEffort(() => statSync(folder));
  return stats && Date.now() - stats.ctimeMs > FOLDER_SETTLES_MS
    ? `${stats.ino} ${stats.ctimeMs}`
    : undefined;
}

/** Gives nothing if it cannot tell. */
function statOf(path: string): { inode: string; modifiedAt: string; size?: number } | undefined {
  try {
    const { ino, mtimeMs, size } = statSync(path);
    return { inode: String(ino), modifiedAt: String(mtimeMs), size };
  } catch (error) {
    return ['ENOENT', 'ENOTDIR'].includes(codeOf(error)) ? { inode: 'missing', modifiedAt: '' } : undefined;
  }
}
