import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { printTable, spread } from '../report.js';

const PAIRS = 30;
const bin = fileURLToPath(new URL('../../dist/bin.js', import.meta.url));
// With this set, every start of Node first reads certificates, which would flatter the ratio.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

/** From the start of the process to its exit, which is what the host waits for. */
function timed(args: string[], input: string): { ms: number; stdout: string } {
  const began = performance.now();
  const stdout = execFileSync(process.execPath, args, { input, env, encoding: 'utf8' });
  return { ms: performance.now() - began, stdout };
}

function pair(home: string, index: number): { bare: number; ours: number } {
  const event = JSON.stringify({
    hook_event_name: 'PreToolUse',
    session_id: 'bench',
    cwd: home,
    tool_name: 'Bash',
    tool_input: { command: 'git status' },
    tool_use_id: `toolu_${index}`,
  });
  const bare = timed([join(home, 'empty.js')], '');
  const ours = timed([bin, 'hook', '--home', home, '--store', join(home, 'handraise.db')], event);
  if (!ours.stdout.includes('"permissionDecision":"allow"')) throw new Error(`Not allowed: ${ours.stdout}`);
  return { bare: bare.ms, ours: ours.ms };
}

export async function hook(): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), 'handraise-bench-'));
  try {
    writeFileSync(join(home, 'config.yaml'), 'rules: [{ allow: Bash, command: git status }]\n');
    writeFileSync(join(home, 'empty.js'), '');
    // The first makes the store. The two take turns, so that a slow moment on the machine falls on both.
    const pairs = Array.from({ length: PAIRS + 1 }, (_, index) => pair(home, index)).slice(1);
    const ours = pairs.map((run) => run.ours);
    const bare = pairs.map((run) => run.bare);
    const ratios = pairs.map((run) => run.ours / run.bare);
    printTable(
      `The hook on a call that a rule allows, ${PAIRS} starts of each`,
      ['`handraise hook`', 'Bare `node`', 'Ratio'],
      [[spread(ours, ' ms'), spread(bare, ' ms'), spread(ratios, '×')]],
    );
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
