import { readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isSocket, type Server } from './servers.js';

/*
 * libpq's password file. The driver's reading of it is deprecated. The package that it uses takes the last line
 * that matches, where libpq takes the first, and knows neither `passfile` nor that a socket is `localhost`.
 */

interface Login extends Server {
  database: string | undefined;
  user: string | undefined;
}

const FIELD = String.raw`((?:\\.|[^:\\])*)`;
const LINE = new RegExp(`^${Array(5).fill(FIELD).join(':')}`);
const GROUP_OR_OTHERS = 0o077;

/** Called when a server asks for a password that was not given. It throws if the file has none. */
export async function passwordFromFile(login: Login, passfile?: string): Promise<string> {
  const file = passfile || process.env.PGPASSFILE || join(homedir(), '.pgpass');
  const missing = (why: string) => new Error(`the server asks for a password, and ${file} ${why}`);
  const [text, { mode }] = await Promise.all([readFile(file, 'utf8'), stat(file)]).catch(
    ({ code }: NodeJS.ErrnoException) => {
      throw missing(code === 'ENOENT' ? 'does not exist' : `cannot be read (${code})`);
    },
  );
  if (mode & GROUP_OR_OTHERS) throw missing('is ignored while others have access to it: chmod it to 600');

  const hosts = isSocket(login) ? [login.host, 'localhost'] : [login.host];
  const wanted = [hosts, [String(login.port)], [login.database], [login.user]];
  for (const line of text.trimStart().split(/\r?\n/)) {
    const [, ...fields] = LINE.exec(line) ?? [];
    const values = fields.map((field) => field.replaceAll(/\\(.)/g, '$1'));
    const matches = wanted.every((any, index) => fields[index] === '*' || any.includes(values[index]));
    if (matches && values[4]) return values[4];
  }
  throw missing(`has no line for ${login.host}:${login.port}:${login.database}:${login.user}`);
}
