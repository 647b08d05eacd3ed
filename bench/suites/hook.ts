import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildOf } from '../release.js';
import { printTable, rounded, spread } from '../report.js';

const ROUNDS = 30;
const BIN = fileURLToPath(new URL('../../dist/bin.js', import.meta.url));

const COMMAND_RULES = [
  '{ allow: Bash, command: git status }',
  '{ deny: any_shell, command: git push --force }',
];
const PATH_RULE = "{ deny: '*', input: { file_path: '**/.env' } }";

const STATUS = ['Bash', { command: 'git status' }] as const;
const READ = ['Read', { file_path: 'src/cart.js' }] as const;

interface Settings {
  hooks: Record<string, { hooks: { command: string }[] }[]>;
}

/** Claude Code's settings and a handraise home, in a folder that stands for the user's home and project alike. */
function setUp(root: string, rules: string[], install: string[], bin = BIN) {
  const folder = mkdtempSync(join(root, 'user-'));
  // Nothing else is passed on: NODE_EXTRA_CA_CERTS slows every start of Node, which would flatter the ratio.
  const options = {
    cwd: folder,
    env: { HOME: folder, HANDRAISE_HOME: folder },
    encoding: 'utf8',
    stdio: 'pipe',
  } as const;
  writeFileSync(join(folder, 'config.yaml'), `rules: [${rules.join(', ')}]\n`);
  execFileSync(process.execPath, [bin, ...install], options);
  const { hooks }: Settings = JSON.parse(readFileSync(join(folder, '.claude/settings.json'), 'utf8'));
  let calls = 0;

  /** Runs every installed line that one call meets, before and after it, and gives what they print. */
  return (tool: string, input: object) => {
    const call = {
      session_id: 'bench',
      cwd: folder,
      tool_name: tool,
      tool_input: input,
      tool_use_id: `toolu_${++calls}`,
    };
    const outputs = ['PreToolUse', 'PostToolUse'].flatMap((event) =>
      (hooks[event]?.[0]?.hooks ?? []).map((hook) =>
        execFileSync('/bin/sh', ['-c', hook.command], {
          ...options,
          input: JSON.stringify({ ...call, hook_event_name: event }),
        }),
      ),
    );
    return outputs.join('');
  };
}

function timed(run: () => unknown): number {
  const began = performance.now();
  run();
  return performance.now() - began;
}

export async function hook(): Promise<void> {
  const root = mkdtempSync(join(tmpdir(), 'handraise-bench-'));
  try {
    writeFileSync(join(root, 'empty.js'), '');
    const bare = () => execFileSync(process.execPath, [join(root, 'empty.js')], { env: {}, input: '' });
    const setUps = [
      ['`connect`: a command, against a deny', setUp(root, COMMAND_RULES, ['connect', 'claude']), STATUS],
      [
        '`connect`: a path, against a deny',
        setUp(root, [...COMMAND_RULES, PATH_RULE], ['connect', 'claude']),
        READ,
      ],
      [
        '`hook install`: a command that a rule allows',
        setUp(root, COMMAND_RULES, ['hook', 'install']),
        STATUS,
      ],
      [
        'The same, in the last release',
        setUp(root, COMMAND_RULES, ['hook', 'install'], join(await buildOf(), 'dist/bin.js')),
        STATUS,
      ],
    ] as const;

    const rows = setUps.map(([name, call, [tool, input]]) => {
      if (
        !call('Bash', { command: 'git push --force' }).includes('"deny"') ||
        call(tool, input).includes('"deny"')
      )
        throw new Error(`The rules do not hold under ${name}.`);
      // The two take turns, so that a slow moment on the machine falls on both.
      const pairs = Array.from({ length: ROUNDS }, () => ({
        node: timed(bare),
        ours: timed(() => call(tool, input)),
      }));
      return [
        name,
        spread(
          pairs.map(({ ours }) => ours),
          ' ms',
        ),
        spread(
          pairs.map(({ node }) => node),
          ' ms',
        ),
        spread(
          pairs.map(({ ours, node }) => ours / node),
          '×',
        ),
      ];
    });
    printTable(
      `The hooks of a call that nobody is asked about, ${ROUNDS} times each, at a load of ${rounded(loadavg()[0] ?? 0)}`,
      ['Call', 'Its hooks', 'Bare `node`', 'Ratio'],
      rows,
    );
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
