import { realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import {
  connectionPath,
  isInConnectedAgent,
  readConnection,
  requireHuman,
  storeOf,
  type AgentName,
  type Connection,
  type Location,
} from '../../internal.js';
import { EXIT, Refusal } from '../exit.js';
import { editSettings, exists, readSettingsText } from '../hook/settings-file.js';
import { pasteableLine, type Invocation } from '../invocation.js';
import { note, print, printJson } from '../output/print.js';
import { savedLocationFlags } from '../saved-location.js';
import { commandsFor } from './setup/agent-setup.js';
import { SETUPS } from './setup/setups.js';

interface Edit {
  path: string;
  mostKib?: number | undefined;
  edit: (text: string) => string;
}

export async function connect({ location, json }: Invocation, agent: AgentName): Promise<number> {
  const { home } = location;
  const setup = SETUPS[agent];
  const files = setup.files();
  const created = new Set(readConnection(home, agent)?.created);
  for (const { path } of files) if (!(await exists(path))) created.add(path);
  const connection: Connection = {
    store:
      savedLocationFlags(location, 'Put it in ~/.pgpass: agents do not pass PGPASSWORD on.')['--store'] ??
      storeOf(location),
    node: process.execPath,
    scripts: dirname(realpathSync(process.argv[1] ?? '')),
    created: [...created],
  };
  const commands = commandsFor(agent, home, connection);
  const changed = await editAll(setup.title, [
    ...files.map((file) => ({ ...file, edit: (text: string) => file.add(text, commands) })),
    { path: connectionPath(home, agent), edit: () => `${JSON.stringify(connection, undefined, 2)}\n` },
  ]);

  const paths = files.map(({ path }) => path);
  const obstacles = await setup.obstacles();
  if (json) {
    printJson({ status: changed ? 'connected' : 'unchanged', agent, files: paths, obstacles });
    return EXIT.done;
  }
  print([
    [
      `${changed ? `Connected ${setup.title},` : `${setup.title} is already connected,`} in ${paths.join(' and ')}`,
    ],
  ]);
  note(...setup.notes(), `The inbox is at: ${pasteableLine(location, 'inbox')}`);
  for (const { message, mend } of obstacles) note(`Warning: ${message}`, mend);
  if (connection.scripts.includes('/_npx/'))
    note(
      "Warning: this copy of handraise is in npx's cache, which gets emptied.",
      'Install it, and connect again.',
    );
  return EXIT.done;
}

/** It opens no store, so that a broken one cannot keep an agent connected. */
export async function disconnect(location: Location, agent: AgentName, json: boolean): Promise<void> {
  requireHuman({ isAgent: isInConnectedAgent(location, process.env) }, 'disconnect an agent');
  const setup = SETUPS[agent];
  const files = [];
  for (const file of setup.files())
    if (await exists(file.path)) files.push({ ...file, edit: (text: string) => file.remove(text) });
  const changed = await editAll(setup.title, files);

  const created = readConnection(location.home, agent)?.created ?? [];
  for (const { path, mostKib, isOurs } of files) {
    const isBlank = /^\s*(?:\{\s*\}\s*)?$/.test(await readSettingsText(path, mostKib));
    if (isBlank && (isOurs || created.includes(path))) await rm(path);
  }
  await rm(connectionPath(location.home, agent), { force: true });
  if (json) printJson({ status: changed ? 'disconnected' : 'unchanged', agent });
  else
    print([
      [
        changed
          ? `Disconnected ${setup.title}. One that is running notices when it starts again.`
          : `${setup.title} is not connected.`,
      ],
    ]);
}

/** Changes all of the files or none, and says whether any has changed. */
async function editAll(title: string, edits: Edit[]): Promise<boolean> {
  const explained =
    ({ path, edit }: Edit) =>
    (text: string) => {
      try {
        return edit(text);
      } catch (error) {
        // A RangeError is the parser's stack, at thousands of levels of nesting.
        if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
        throw new Refusal(`Cannot edit ${path} for ${title}: ${error.message}`, ['Nothing has changed.']);
      }
    };
  for (const one of edits) explained(one)(await readSettingsText(one.path, one.mostKib));

  const undos: (() => Promise<unknown>)[] = [];
  try {
    for (const one of edits) {
      const { path, mostKib } = one;
      const wasThere = await exists(path);
      let before = '';
      // Settings come to hold keys, so a new file is private.
      const isChanged = await editSettings(path, (text) => explained(one)((before = text)), {
        mostKib,
        newMode: 0o600,
      });
      if (isChanged) undos.push(() => (wasThere ? editSettings(path, () => before, { mostKib }) : rm(path)));
    }
  } catch (error) {
    for (const undo of undos) await undo();
    throw error;
  }
  return undos.length > 0;
}
