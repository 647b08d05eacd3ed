import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { plainWords, readShellLine } from '../../src/runtime/config/policy/shell-parser.js';
import { scratchFolder } from '../support/scratch.js';
import { verdictsBy } from './verdict.js';

const SEED = Number(process.env.SEED ?? 1);
const LINES = Number(process.env.LINES_TO_RUN ?? 200);

// No piece has a slash but that of /dev/null, and the PATH holds only stubs, so a line can reach nothing outside its folder.
const BLANKS = [' ', ' ', ' ', '\t', '\n', '\r', '\u00a0', '\\\n'];
const QUOTES = ["'", "'", '"', '"', '\\', "$'"];
const OPERATORS = ['#', ';', '&&', '|', '(', ')', '!', '>', '<', '<<', '2>'];
const EXPANSIONS = ['`', '$(', '$', '$X', '${X}', '${', '{', '}', ',', '[', ']', '*', '?', '~'];
const TEXTS = ['=', ':', 'a', 'é', '-f', 'x', 'X=', 'good', 'bad'];
const noise = fc.constantFrom(...BLANKS, ...QUOTES, ...OPERATORS, ...EXPANSIONS, ...TEXTS);
const junk = fc.array(noise, { maxLength: 4 }).map((pieces) => pieces.join(''));
const quoted = fc.tuple(fc.constantFrom('', "'", '"'), junk).map(([quote, text]) => quote + text + quote);
const goodLine = fc.array(quoted, { maxLength: 4 }).map((words) => `good x ${words.join('')}`);

const JOINS = ['; ', ' && ', ' || ', ' | ', '\n', '&', '|&', ' ', '', ';;', '\\\n'];
const TAILS = [
  ' 2>&1',
  '>&2',
  ' >/dev/null',
  ' &>/dev/null',
  ' 12>/dev/null',
  ' </dev/null',
  ' >&',
  ' >2',
  ' *',
  ' [ab]',
  ' bad',
  ' x',
];
const listItem = fc
  .tuple(
    fc.constantFrom('good x', 'good x', 'good y', 'good y', 'good', 'bad', ''),
    fc.array(fc.oneof({ weight: 3, arbitrary: fc.constantFrom(...TAILS) }, quoted), { maxLength: 3 }),
  )
  .map(([command, tails]) => command + tails.join(''));
const listLine = fc
  .tuple(listItem, fc.array(fc.tuple(fc.constantFrom(...JOINS), listItem), { minLength: 1, maxLength: 2 }))
  .map((pieces) => pieces.flat(2).join(''));

const wrappings = fc.constantFrom(
  (line) => `good; ${line}`,
  (line) => `(${line})`,
  (line) => `good "$(${line})"`,
  (line) => `good \`${line}\``,
  (line) => `if good; then ${line}; fi`,
  (line) => `eval ${line}`,
  (line) => `case a in a) ${line};; esac`,
);
const rarely = fc.oneof({ weight: 3, arbitrary: fc.constant('') }, { weight: 1, arbitrary: quoted });
const badLine = fc
  .tuple(fc.array(rarely, { minLength: 5, maxLength: 5 }), fc.array(wrappings, { maxLength: 2 }))
  .map(([[a, b, c, d, e], wraps]) =>
    wraps.reduce((line, wrap) => wrap(line), `${a}b${b}ad ${c} ${d}-f`).concat(e),
  );

const FILES = ['a', 'bad', '-f'];

/** Runs lines where the only programs are `good` and `bad`, and returns the argv of each call to them, and each write. */
function stubbedShell(shell) {
  const root = scratchFolder();
  const [bin, calls, cwd] = ['bin', 'calls', 'cwd'].map((name) => join(root, name));
  mkdirSync(bin);
  for (const name of ['good', 'bad']) {
    writeFileSync(join(bin, name), `#!/bin/sh\nprintf '%s\\0' ${name} "$@" > "$CALLS/$$"\n`, { mode: 0o755 });
  }
  return (line) => {
    for (const folder of [calls, cwd]) {
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(folder);
    }
    for (const name of FILES) writeFileSync(join(cwd, name), '.');
    const env = { PATH: bin, HOME: cwd, CALLS: calls, X: 'bad -f' };
    spawnSync(shell, ['-c', line], { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
    const written = readdirSync(cwd).filter(
      (name) => !FILES.includes(name) || statSync(join(cwd, name)).size !== 1,
    );
    return [
      ...readdirSync(calls).map((name) => readFileSync(join(calls, name), 'utf8').split('\0').slice(0, -1)),
      ...written.map((name) => ['wrote', name]),
    ];
  };
}

describe.each(['/bin/sh', '/bin/bash'].filter((shell) => existsSync(shell)))(
  `under %s (seed ${SEED})`,
  (shell) => {
    test('an allowed plain command runs with exactly the words that were read', async () => {
      const run = stubbedShell(shell);
      const verdict = await verdictsBy({ allow: 'shell', command: 'good x' });
      const allowed = goodLine.filter(
        (command) =>
          command.length > 9 && plainWords(readShellLine(command)) && verdict({ command }) === 'allow',
      );

      fc.assert(
        fc.property(allowed, (line) => {
          expect(run(line)).toEqual([plainWords(readShellLine(line))]);
        }),
        { seed: SEED, numRuns: LINES },
      );
    });

    test('an allowed line runs only commands that are allowed, and writes no file', async () => {
      const run = stubbedShell(shell);
      const verdict = await verdictsBy(
        { allow: 'shell', command: 'good x' },
        { allow: 'shell', command: 'good y' },
      );
      const strays = (line) =>
        run(line).filter(([name, word]) => name !== 'good' || !['x', 'y'].includes(word));
      const allowed = listLine.filter((command) => verdict({ command }) === 'allow');

      expect(strays('good x >a; bad')).toEqual([['bad'], ['wrote', 'a']]);
      fc.assert(
        fc.property(allowed, (line) => strays(line).length === 0),
        { seed: SEED, numRuns: LINES },
      );
    });

    test('a line that gets past a deny never runs the denied command', async () => {
      const run = stubbedShell(shell);
      const verdict = await verdictsBy({ allow: 'shell' }, { deny: 'shell', command: 'bad -f' });
      const runsDenied = (line) =>
        run(line).some(([name, ...words]) => name === 'bad' && words.includes('-f'));
      const allowed = badLine.filter((command) => verdict({ command }) === 'allow');

      expect(runsDenied('good "$($X)"')).toBe(true);
      fc.assert(
        fc.property(allowed, (line) => !runsDenied(line)),
        { seed: SEED, numRuns: LINES },
      );
    });
  },
);
