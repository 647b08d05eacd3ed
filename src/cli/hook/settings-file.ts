import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { access, lstat, mkdir, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { lock } from 'proper-lockfile';
import { readTextFile } from '../../internal.js';
import { Refusal } from '../exit.js';

const SIZE_MAX_KIB = 4096;

/** A missing file reads as empty. */
export async function readSettingsText(file: string, mostKib = SIZE_MAX_KIB): Promise<string> {
  const options = { code: 'invalid_config', mostKib, mend: 'It is untouched.', keepsBom: true } as const;
  return (await exists(file)) ? readTextFile(file, options) : '';
}

export const exists = (path: string): Promise<boolean> => lstat(path).then(Boolean, () => false);

/** Replaces the file whole or not at all, behind any link, with its mode and owner. A missing file reads as empty. */
export async function editSettings(
  path: string,
  edit: (text: string) => string,
  { mostKib, newMode }: { mostKib?: number; newMode?: number } = {},
): Promise<boolean> {
  await mkdir(dirname(path), { recursive: true });
  const file = await followLinks(path);
  const unlock = await lock(file, {
    realpath: false,
    // Long enough for the lock of a killed process to go stale.
    retries: { retries: 200, minTimeout: 10, maxTimeout: 100 },
  }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ELOCKED' ? new Refusal(`Another process is changing ${file}. Try again.`) : error;
  });
  try {
    const isNew = !(await exists(file));
    const before = await readSettingsText(file, mostKib);
    const after = edit(before);
    if (after !== before) await replace(file, after, isNew, newMode);
    return after !== before;
  } finally {
    await unlock();
  }
}

async function followLinks(path: string): Promise<string> {
  if (!(await exists(path))) return path;
  return realpath(path).catch(() => {
    throw new Refusal(`${path} is a link that leads nowhere. Mend or remove it.`);
  });
}

async function replace(file: string, text: string, isNew: boolean, newMode?: number): Promise<void> {
  // A rename would get past a file that its owner has made read-only.
  if (!isNew) await access(file, constants.W_OK);
  const original = isNew ? undefined : await stat(file);
  const draft = `${file}.${randomUUID()}.tmp`;
  // Settings may hold keys, so the draft is never more open than they are.
  const handle = await open(draft, 'wx', original?.mode ?? newMode);
  try {
    await handle.writeFile(text);
    if (original) {
      await handle.chown(original.uid, original.gid);
      await handle.chmod(original.mode);
    }
    await handle.sync();
    await rename(draft, file);
  } finally {
    await handle.close();
    await rm(draft, { force: true });
  }
}
