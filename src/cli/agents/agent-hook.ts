// What a connected agent runs: agent-hook AGENT HOME STORE, with an event on stdin. It starts before every call, so
// it is built as one small file, and loads the runtime only for the few events that need the store.
// It approves only by what it prints. So after any fault but an unreadable config, the agent goes on as it would alone.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isOwnCall, objectionTo } from '../../integrations/coding-agents/before-call.js';
import { codexSocket } from '../../integrations/coding-agents/codex.js';
import { questionsIn, type AgentEvent, type Reply } from '../../integrations/coding-agents/events.js';
import { TRANSLATORS } from '../../integrations/coding-agents/translators.js';
import { AGENT_NAMES, agentSessionName, isBinding, placeOf, toError } from '../../internal.js';
import { isRecord } from '../../text/describe.js';
import { keptConfig } from '../hook/kept-config.js';
import { readEvent, stdinWithoutStream } from '../hook/read-event.js';
import { dispatchersRules, isDriven } from '../session.js';
import type { HookRun } from './hook-dialog.js';
import { Marks } from './marks.js';

const runtime = async () => (await import('./agent-runtime.js')).load();

main().catch((error: unknown) => {
  process.stderr.write(`handraise: ${toError(error).message}\n`);
  // Every agent takes 2 for a refusal, and 1 for a hook that has failed.
  process.exitCode = 1;
});

async function main(): Promise<void> {
  const [, script = '', name, home, store, besidePid] = process.argv;
  const agent = AGENT_NAMES.find((one) => one === name);
  if (!agent || !home || !store)
    throw new Error('A connected agent runs this. To set that up: handraise connect AGENT');
  const [location, pid] = [{ home, store }, Number(besidePid ?? process.ppid)];
  const given = await readEvent(stdinWithoutStream());
  if (!isRecord(given)) return;
  if (given.handraise === 'doctor') return (await runtime()).proveConnection(location);
  const event = TRANSLATORS[agent].read(given);
  // A driver puts its agent's requests to the inbox itself, and they must not be asked twice.
  if (!event || (isDriven() && event.type !== 'call')) return;

  const send = async (reply: Reply) => {
    const output = TRANSLATORS[agent].write(reply, event);
    if (output) await print(`${JSON.stringify(output)}\n`);
  };
  const run: HookRun = { agent, location, pid, send };
  const bin = [process.execPath, join(dirname(script), 'bin.js')];
  // Codex's questions pass no hook but the one before every call.
  const questions =
    agent === 'codex' &&
    !isDriven() &&
    event.type === 'call' &&
    event.call.tool === 'request_user_input' &&
    questionsIn(event.call);
  if (besidePid)
    return (await runtime()).askBesideCodex(run, { ...event, ...questions }, () => void print('joined\n'));

  if (event.type === 'call') {
    if (await stopsCall(run, event, bin)) return;
    if (isOwnCall(event.call, bin)) await send({ type: 'allow' });
    else if (questions) await startBesideCodex(given, pid);
    return;
  }
  if (event.type === 'permission' && !event.needsHuman && isOwnCall(event.call, bin))
    return send({ type: 'allow' });
  if (event.type === 'permission' && agent === 'codex' && (await startBesideCodex(given, pid))) return;

  const marks = new Marks(home, pid);
  if (event.type === 'callEnded') {
    for (const { id, note } of await marks.take(event))
      await (note
        ? send({ type: 'tell', text: note })
        : (await runtime()).followEvent({ ...run, wait: id }, event));
    return;
  }
  // Before the runtime loads, or a quick answer at the terminal would find no mark.
  const wait = 'call' in event || event.type === 'dialog' ? await marks.add(event) : undefined;
  await (await runtime()).followEvent({ ...run, wait }, event);
}

async function stopsCall(
  run: HookRun,
  event: AgentEvent & { type: 'call' },
  bin: string[],
): Promise<boolean> {
  let objection: Reply | undefined;
  try {
    const config = await keptConfig(run.location, async (path) => (await runtime()).readConfigLayer(path));
    const rules = [...(config.rules ?? []).filter(isBinding), ...dispatchersRules()];
    const session = rules.some((rule) => rule.session !== undefined) ? await sessionOf(run, event) : '';
    objection = rules.length > 0 ? await objectionTo(event, { rules, session, bin }) : undefined;
  } catch (error) {
    const reason = `handraise cannot read its rules, so this call did not run. Tell the user, and do not work around it. ${toError(error).message}`;
    await run.send({ type: 'deny', reason });
    return true;
  }
  if (!objection) return false;
  await run.send(objection);
  // The agent reads no reply from a hook that fails, so the denial must outlive a store that cannot record it.
  if (objection.type === 'deny')
    await runtime()
      .then((loaded) => loaded.followEvent(run, event))
      .catch(() => {});
  return true;
}

async function sessionOf({ agent }: HookRun, { conversation, cwd, startedIn }: AgentEvent): Promise<string> {
  const { repository } = placeOf(cwd, startedIn, false);
  return process.env.HANDRAISE_SESSION || agentSessionName({ agent, conversation, repository });
}

/** Starts this script again, to outlive the hook. It gives false if Codex's server does not run this conversation. */
async function startBesideCodex(event: object, pid: number): Promise<boolean> {
  if (!existsSync(codexSocket())) return false;
  const { spawn } = await import('node:child_process');
  const child = spawn(process.execPath, [...process.argv.slice(1), String(pid)], {
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  child.stdin.on('error', () => {}).end(JSON.stringify(event));
  const hasJoined = await new Promise<boolean>((resolve) => {
    child.on('error', () => resolve(false));
    child.stdout.on('data', () => resolve(true)).on('close', () => resolve(false));
  });
  child.stdout.destroy();
  child.unref();
  return hasJoined;
}

function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.once('error', reject).write(text, (error) => (error ? reject(error) : resolve()));
  });
}
