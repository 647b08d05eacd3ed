import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { chmod, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { HandraiseError } from '../index.js';
import { readTextFile } from '../internal.js';

export type Role = 'human' | 'agent';

export type Tokens = Record<Role, string>;

const MEND = 'Delete the file, and `handraise serve` makes a new token.';

export const tokenPath = (home: string, role: Role): string => join(home, `${role}.token`);

/** Makes those that are missing. They outlast a restart, so that open pages and running agents carry on. */
export async function loadTokens(home: string): Promise<Tokens> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  const human = await loadToken(tokenPath(home, 'human'));
  const agent = await loadToken(tokenPath(home, 'agent'));
  if (human !== agent) return { human, agent };
  throw new HandraiseError(
    'invalid_config',
    `${tokenPath(home, 'agent')} holds the human's token, so an agent could approve itself. ${MEND}`,
  );
}

export function roleOf(token: string, tokens: Tokens): Role | undefined {
  // Digests have one length, so the time taken says nothing of a token's length either.
  const digest = (text: string) => createHash('sha256').update(text).digest();
  return (['agent', 'human'] as const).find((role) => timingSafeEqual(digest(token), digest(tokens[role])));
}

async function loadToken(path: string): Promise<string> {
  await writeFile(path, `${randomBytes(32).toString('base64url')}\n`, { flag: 'wx', mode: 0o600 }).catch(
    (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
      return chmod(path, 0o600);
    },
  );
  const token = (await readTextFile(path, { code: 'invalid_config', mostKib: 1, mend: MEND })).trim();
  if (/^[\w-]{32,}$/.test(token)) return token;
  throw new HandraiseError(
    'invalid_config',
    `${path} holds no token: that is 32 or more letters, digits, "-" or "_". ${MEND}`,
  );
}
