import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { chmod, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { HandraiseError } from '../index.js';
import { readTextFile } from '../internal.js';

export type Role = 'human' | 'agent';

export interface Tokens extends Record<Role, string> {
  /** It reads `/metrics`, and nothing else. */
  metrics?: string | undefined;
}

/** Each takes the place of a file in the home, so that instances on several hosts can share a token. */
export const TOKEN_VARIABLES = {
  human: 'HANDRAISE_HUMAN_TOKEN',
  agent: 'HANDRAISE_AGENT_TOKEN',
  metrics: 'HANDRAISE_METRICS_TOKEN',
} as const;

const MEND = 'Delete the file, and `handraise serve` makes a new token.';
const MEND_VARIABLE = 'Make one with `openssl rand -hex 32`.';

export const tokenPath = (home: string, role: Role): string => join(home, `${role}.token`);

/** Makes the files that are missing. They outlast a restart, so that open pages and running agents carry on. */
export async function loadTokens(home: string, env = process.env): Promise<Tokens> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  const given = (name: keyof Tokens) => readVariable(TOKEN_VARIABLES[name], env);
  const metrics = given('metrics');
  const human = given('human') ?? (await loadToken(tokenPath(home, 'human')));
  const agent = given('agent') ?? (await loadToken(tokenPath(home, 'agent')));
  if (metrics === human || metrics === agent) {
    throw new HandraiseError(
      'invalid_config',
      `${TOKEN_VARIABLES.metrics} holds the human's or the agent's token, so a scraper could do more than read. ${MEND_VARIABLE}`,
    );
  }
  if (human !== agent) return { human, agent, metrics };
  const [where, mend] = given('agent')
    ? [TOKEN_VARIABLES.agent, MEND_VARIABLE]
    : [tokenPath(home, 'agent'), MEND];
  throw new HandraiseError(
    'invalid_config',
    `${where} holds the human's token, so an agent could approve itself. ${mend}`,
  );
}

export function isSameToken(one: string, other: string): boolean {
  // Digests have one length, so the time taken says nothing of a token's length either.
  const digest = (text: string) => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(one), digest(other));
}

export function roleOf(token: string, tokens: Tokens): Role | undefined {
  return (['agent', 'human'] as const).find((role) => isSameToken(token, tokens[role]));
}

/** An empty one is refused too: it is a secret that did not arrive, and each instance would make its own. */
export function readVariable(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const token = env[name]?.trim();
  // Hosting platforms generate secrets in base64.
  if (token === undefined || /^[\w.~+/=-]{32,1024}$/.test(token)) return token;
  throw new HandraiseError(
    'invalid_config',
    `${name} holds no token: that is 32 to 1,024 letters, digits or any of "-_.~+/=". ${MEND_VARIABLE}`,
  );
}

export async function loadToken(path: string): Promise<string> {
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
