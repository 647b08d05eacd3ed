// Probes its parent as another user.
import { systemProcesses } from '../../src/adapters/os/system-processes.js';
import { dropPrivileges } from '../support/privileges.js';

const parent = await systemProcesses.identify(process.ppid);
dropPrivileges();
console.log(JSON.stringify(await systemProcesses.probe(parent)));
