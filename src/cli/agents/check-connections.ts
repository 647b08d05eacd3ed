import { spawnSync } from 'node:child_process';
import type { Diagnosis, DoctorFinding } from '../../index.js';
import {
  AGENT_NAMES,
  readConnection,
  storeOf,
  toError,
  withoutPassword,
  type AgentName,
  type Connection,
  type Location,
} from '../../internal.js';
import { readSettingsText } from '../hook/settings-file.js';
import { pasteableLine } from '../invocation.js';
import { QUICK_HOOK_SECONDS } from './hook-timeouts.js';
import { commandsFor } from './setup/agent-setup.js';
import { SETUPS } from './setup/setups.js';

type Finding = Omit<DoctorFinding, 'check'>;

/** Adds a check for each agent that has been connected to this home. */
export async function withConnections(diagnosis: Diagnosis, location: Location): Promise<Diagnosis> {
  const [passed, findings] = [[...diagnosis.passed], [...diagnosis.findings]];
  for (const agent of AGENT_NAMES) {
    const connection = readConnection(location.home, agent);
    if (!connection) continue;
    const found = await check(agent, connection, location).catch((error: unknown): Finding[] => [
      {
        severity: 'problem',
        message: `Its settings cannot be read: ${toError(error).message}`,
        mend: 'Correct that, and run doctor again.',
      },
    ]);
    if (found.length === 0) passed.push(agent);
    findings.push(...found.map((finding) => ({ check: agent, ...finding })));
  }
  return { healthy: findings.every(({ severity }) => severity !== 'problem'), passed, findings };
}

async function check(agent: AgentName, connection: Connection, location: Location): Promise<Finding[]> {
  const setup = SETUPS[agent];
  const commands = commandsFor(agent, location.home, connection);
  const mend = `Connect it again: ${pasteableLine(location, 'connect', agent)}`;
  const problems = await setup.obstacles();

  for (const file of setup.files()) {
    const text = await readSettingsText(file.path, file.mostKib);
    if (file.add(text, commands) !== text)
      problems.push({ message: `Our entries in ${file.path} are missing or changed.`, mend });
  }
  // The very line that the agent runs, with as little around it as an agent may leave.
  const { stdout, stderr, error } = spawnSync('/bin/sh', ['-c', commands.line], {
    input: JSON.stringify({ handraise: 'doctor' }),
    env: { HOME: process.env.HOME },
    encoding: 'utf8',
    timeout: QUICK_HOOK_SECONDS * 1000,
  });
  if (!stdout?.startsWith('{"store":')) {
    const why =
      /^.*(?:Error|handraise:|not found|No such).*$/m.exec(stderr ?? '')?.[0] ??
      error?.message ??
      'It gave no answer.';
    problems.push({
      message: `Its hook fails, so nothing reaches the inbox: ${why}`,
      mend: `If Node or handraise has moved: ${pasteableLine(location, 'connect', agent)}`,
    });
  }

  const findings = problems.map((problem): Finding => ({ severity: 'problem', ...problem }));
  if (connection.store !== withoutPassword(storeOf(location)))
    findings.push({ severity: 'warning', message: `It asks in another store: ${connection.store}.`, mend });
  return findings;
}
