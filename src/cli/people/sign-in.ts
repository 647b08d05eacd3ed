import { renderUnicodeCompact } from 'uqr';
import type { Person } from '../../index.js';
import { runningServer, storeDigest } from '../../internal.js';
import { EXIT } from '../exit.js';
import type { Invocation } from '../invocation.js';
import { note, outputColumns, print, printJson } from '../output/print.js';
import { DEFAULT_PORT } from '../parsers.js';

/** A person gets a link to the dashboard. An agent gets the token alone on stdout, for a script to keep. */
export async function printSignIn(
  invocation: Invocation,
  receipt: { person: Person; token: string },
  url?: URL,
): Promise<number> {
  const { person, token } = receipt;
  const dashboard = url?.href.replace(/\/+$/, '') ?? (await runningDashboard(invocation));
  const link = person.agent
    ? undefined
    : `${dashboard ?? `http://127.0.0.1:${DEFAULT_PORT}`}/#token=${token}`;
  if (invocation.json) {
    printJson({ ...receipt, link });
    return EXIT.done;
  }
  if (link && process.stdout.isTTY) printQrCode(link);
  print([[link ?? token]]);
  note(
    link
      ? `Whoever has this link answers as ${person.name}. It is shown only this once.`
      : `This is the token of the agent ${person.name}. It is shown only this once.`,
    ...(link ? adviceOn(link, dashboard !== undefined) : []),
  );
  return EXIT.done;
}

async function runningDashboard({ location }: Invocation): Promise<string | undefined> {
  const server = await runningServer(location.home);
  return server?.store === storeDigest(location) ? server.url : undefined;
}

function adviceOn(link: string, isKnown: boolean): string[] {
  if (!isKnown)
    return [
      'It works once "handraise serve" runs here. For a server elsewhere, put its address before the #.',
    ];
  return /^(127\.|localhost$|\[::1\]$)/.test(new URL(link).hostname)
    ? ['It opens on this machine alone. For a phone, give "handraise serve" a --public-url.']
    : [];
}

/** White on black whatever the terminal's theme, since not every camera reads a code that is inverted. */
function printQrCode(link: string): void {
  const rows = renderUnicodeCompact(link, { border: 2 }).split('\n');
  if (rows.some((row) => row.length > outputColumns())) return;
  process.stdout.write(rows.map((row) => `\x1b[97;40m${row}\x1b[0m\n`).join(''));
}
