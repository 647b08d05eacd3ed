import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { setTimeout as pause } from 'node:timers/promises';
import { freePort } from '../../scripts/free-port.js';

const START_MS = 60_000;

export async function post(url: string, body: object): Promise<unknown> {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url} gave ${response.status}: ${await response.text()}`);
  return response.json();
}

/** One node on loopback that reports to nobody. It keeps its defaults otherwise, by which its log is synced. */
export async function startRestate(folder: string, serviceUrl: string) {
  const program = createRequire(import.meta.url).resolve(
    `@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`,
  );
  const [ingress, admin, node] = [await freePort(), await freePort(), await freePort()];
  const env = {
    HOME: folder,
    DO_NOT_TRACK: '1',
    RESTATE_DISABLE_TELEMETRY: 'true',
    RESTATE_INGRESS__BIND_ADDRESS: `127.0.0.1:${ingress}`,
    RESTATE_ADMIN__BIND_ADDRESS: `127.0.0.1:${admin}`,
    RESTATE_ADMIN__DISABLE_WEB_UI: 'true',
  };
  const flags = `--listen-mode tcp --bind-ip 127.0.0.1 --bind-port ${node} --advertised-host 127.0.0.1 --log-filter error`;
  const server = spawn(program, [...flags.split(' '), '--base-dir', folder], {
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(server, 'exit');
  process.once('exit', () => server.kill('SIGKILL'));

  const deadline = Date.now() + START_MS;
  for (;;) {
    try {
      await post(`http://127.0.0.1:${admin}/deployments`, { uri: serviceUrl });
      break;
    } catch (error) {
      assert.ok(server.exitCode === null && Date.now() < deadline, `Restate did not start: ${String(error)}`);
      await pause(100);
    }
  }
  return {
    url: `http://127.0.0.1:${ingress}`,
    async stop() {
      server.kill('SIGKILL');
      await exited;
    },
  };
}
