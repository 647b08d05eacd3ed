import { join } from 'node:path';
import type { Ports } from '../runtime/context.js';
import { exportFiles } from './files/export-files.js';
import { environmentFor, type Location } from './files/location.js';
import { readPlanFile } from './files/yaml-files.js';
import { ownBin, ownCommand } from './os/programs.js';
import { systemChildren } from './os/system-children.js';
import { systemMessenger } from './os/system-messenger.js';
import { systemProcesses } from './os/system-processes.js';
import { systemWorkspaces } from './os/system-workspaces.js';

/** The ports for this machine's processes and files. The caller adds the store, the clock and the config. */
export function systemPorts(location: Location) {
  return {
    processes: systemProcesses,
    children: systemChildren(join(location.home, 'logs')),
    workspaces: systemWorkspaces(join(location.home, 'workspaces')),
    messenger: systemMessenger(location),
    exportFiles: exportFiles(location),
    readPlanFile,
    ownCommand,
    ownBin,
    location: environmentFor(location),
  } satisfies Partial<Ports>;
}
