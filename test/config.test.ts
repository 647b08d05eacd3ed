import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadConfig } from '../src/adapters/files/yaml-files.js';
import { scratchFolder } from './support/scratch.js';

const DEFAULTS = {
  actors: { concurrency: 100, tries: 5, leaseMs: 30_000 },
  programRules: [],
  workers: new Map(),
  board: {
    concurrency: 4,
    wedgedAfterMs: 3_600_000,
    stepTimeLimitMs: 3_600_000,
    copy: [],
    terms: {
      leaseMs: 900_000,
      windDownMs: 30_000,
      failures: 2,
      violations: 3,
      rateLimits: 12,
      rateLimitWaitMs: 300_000,
      recoveries: 2,
      coolDownMs: 300_000,
      reclaim: false,
      review: false,
    },
  },
  rules: [],
  slack: { channels: [], botTokenFile: 'slack-bot.token', appTokenFile: 'slack-app.token' },
  telegram: { channels: [], botTokenFile: 'telegram-bot.token' },
  prompts: {
    expiresInMs: 300_000,
    lapsesInMs: 86_400_000,
    notRunAfterMs: 900_000,
    leaseMs: 90_000,
    extendBy: 10,
    checkApprovers: true,
  },
  jobs: { concurrency: 4, queue: 1000, graceMs: 5000, leaseMs: 90_000, logMiB: 64 },
  conch: {
    waitMs: 300_000,
    grantMs: 30_000,
    leaseMs: 300_000,
    remoteLeaseMs: 90_000,
    holdMs: 10_000,
    longestTurnMs: 300_000,
    awaitingMs: 300_000,
  },
};

const SAMPLE = `# Rules first
rules:
  - { allow: read_* }
  - allow: write_file
    input: { path: src/café/**, overwrite: false }
  - deny: '*'
    command: git push --force
prompts:
  expiresIn: 30m
  extendBy: 3
`;

const SAMPLE_CONFIG = {
  ...DEFAULTS,
  rules: [
    { allow: 'read_*' },
    { allow: 'write_file', input: { path: 'src/café/**', overwrite: false } },
    { deny: '*', command: 'git push --force' },
  ],
  prompts: { ...DEFAULTS.prompts, expiresInMs: 1_800_000, extendBy: 3 },
};

function configFile(content) {
  const path = join(scratchFolder(), 'config.yaml');
  if (content !== undefined) writeFileSync(path, content);
  return path;
}

async function refusalOf(path, overrides) {
  const error = await loadConfig(path, overrides).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'invalid_config' });
  return error.message.replaceAll(path, 'FILE');
}

describe('the config file', () => {
  test.each([undefined, '', '\n', '\uFEFF', '# nothing yet\n', '---\n', 'rules:\nprompts:\n  # lease: 5s\n'])(
    'gives the defaults when it holds %j',
    async (content) => {
      expect(await loadConfig(configFile(content))).toEqual(DEFAULTS);
    },
  );

  test('gives its rules and settings, and defaults for the rest', async () => {
    expect(await loadConfig(configFile(SAMPLE))).toEqual(SAMPLE_CONFIG);
  });

  test('reads the same when saved on Windows', async () => {
    expect(await loadConfig(configFile(`\uFEFF${SAMPLE.replaceAll('\n', '\r\n')}`))).toEqual(SAMPLE_CONFIG);
  });

  test('keeps its rules when lines end in a lone CR', async () => {
    expect(await loadConfig(configFile(SAMPLE.replaceAll('\n', '\r')))).toEqual(SAMPLE_CONFIG);
  });

  test('may reuse a value through an anchor', async () => {
    const { prompts } = await loadConfig(configFile('prompts: { expiresIn: &long 2h, lease: *long }'));
    expect(prompts).toMatchObject({ expiresInMs: 7_200_000, leaseMs: 7_200_000 });
  });
});

describe('a mistake in the file', () => {
  test('a misspelt key is named, with its line and the keys allowed', async () => {
    expect(await refusalOf(configFile('prompts:\r\n  lease: 5s\r\n  expiresin: 5m\r\n'))).toBe(
      "FILE, line 3: unknown key 'expiresin' in prompts. " +
        'The keys allowed here are: expiresIn, lapsesIn, notRunAfter, lease, extendBy, tenantSeparator, checkApprovers.',
    );
  });

  test('a bare number is no duration', async () => {
    expect(await refusalOf(configFile('prompts:\n  expiresIn: 30\n'))).toBe(
      "FILE, line 2: prompts.expiresIn is '30', which is ambiguous without a unit. " +
        'Write 30s for seconds or 30m for minutes.',
    );
  });

  test.each([
    ['rule:\n  - deny: a', /line 1: unknown key 'rule' in the config.*rules, prompts/],
    ['__proto__: { rules: [] }', /line 1: unknown key '__proto__'/],
    ['- deny: a', /line 1: the config is .*any of: rules, prompts/],
    ['\nprompts: 5m', /line 2: prompts is '5m'.*any of: expiresIn/],
    ['prompts:\n  lease:', /line 2: prompts.lease is empty. Write a duration/],
    ['prompts:\n  lease: 1,5h', /line 2: prompts.lease is '1,5h', which is not a duration/],
    ['prompts:\n  lease: 0s', /line 2: .*above 0/],
    ['prompts:\n  lease: 400d', /line 2: .*at most 365d/],
    ['prompts:\n  extendBy: 0', /line 2: prompts.extendBy is 0. Write a whole number/],
    ['prompts:\n  extendBy: 2.5', /line 2: prompts.extendBy is 2.5. Write a whole number/],
    ['rules: []\nprompts:\nrules: []', /line 3: .*rules.*appears twice/],
    ['prompts:\n---\nrules:\n  - deny: a', /line 2: .*second YAML document/],
    ['prompts:\n\tlease: 5s', /line 2: .*Use spaces/],
    ['rules:\n  - deny: *\n', /line 2: .*in quotes/],
    ['rules:\n  - { deny: *, command: rm }\n', /line 2: .*in quotes/],
    ['rules:\n  - deny: *_file', /line 2: .*in quotes/],
    ['rules:\n  - deny: a\n    input:\n      path: **/.env', /line 4: .*in quotes/],
    ['rules:\n  - allow: !shell', /line 2: .*cannot be negated/],
    ['rules:\n  - { deny: a', /line 2: cannot read/],
    ['rules:\n  deny: a', /line 1: rules is .*Write a list/],
    ['rules:\n  - deny: a\n  -\n', /line 3: rules\[1\] is empty. Write a rule/],
    ['rules:\n  - deny: a\n    allow: b', /line 2: rules\[0\] is .*exactly one of/],
    ['rules:\n  - command: ls', /line 2: rules\[0\] is .*exactly one of/],
    ['rules:\n  - deny:', /line 2: rules\[0\].deny is empty/],
    ['rules:\n  - deny: git push', /line 2: .*under `command`/],
    ["rules:\n  - allow: '!shell'", /line 2: .*only wildcard/],
    ['rules:\n  - deny: ‘*’', /line 2: .*curly quote/],
    ['rules:\n  - deny: a\n    command: git\u00a0push', /line 3: .*no-break/],
    ['rules:\n  - deny: a\n    command: git push –force', /line 3: .*long dash/],
    ['rules:\n  - deny: a\n    input: { path: my\u00a0files/** }', /line 3: .*no-break/],
    ['rules:\n  - deny:\u00a0a\n    command: rm', /line 2: .*no-break/],
    ['rules:\n  - deny: Bash(rm:*)', /line 2: .*only wildcard/],
    ['rules:\n  - allow: a\n    comand: ls', /line 3: unknown key 'comand' in rules\[0\].*command, input/],
    ['rules:\n  - allow: a\n    command:', /line 3: rules\[0\].command is empty/],
    ["rules:\n  - allow: a\n    command: ''", /line 3: rules\[0\].command is empty/],
    ['rules:\n  - deny: a\n    command: git push *', /line 3: .*plain words of one command/],
    ['rules:\n  - deny: a\n    command: curl | sh', /line 3: .*plain words of one command/],
    ['rules:\n  - allow: a\n    command: CI=1 npm test', /line 3: .*plain words of one command/],
    ['rules:\n  - allow: a\n    input:', /line 3: rules\[0\].input is empty/],
    ['rules:\n  - allow: a\n    input: {}', /line 3: .*Name a field/],
    ['rules:\n  - allow: a\n    input: { command: git * }', /line 3: .*beside `input`/],
    ['rules:\n  - allow: a\n    input: { a: 1, __proto__: 2 }', /line 3: .*__proto__/],
    ['rules:\n  - deny: a\n    input:\n      path: [a, b]', /line 4: .*Write one pattern/],
    ["rules:\n  - allow: a\n    input: { path: '!.env' }", /line 3: .*cannot be negated/],
    ["rules:\n  - deny: a\n    input: { path: '*.{a,b' }", /line 3: .*Braces must list/],
    ['rules:\n  - deny: a\n    input:\n      path: src\\*', /line 4: .*between folders/],
  ])('%j is refused with its line and the mend', async (content, message) => {
    expect(await refusalOf(configFile(content))).toMatch(message);
  });

  test('several are reported together, up to ten', async () => {
    const lines = (await refusalOf(configFile(`rules:\n${'  - 1\n'.repeat(12)}`))).split('\n');
    expect(lines).toHaveLength(11);
    expect(lines.slice(-2)).toEqual([expect.stringContaining('line 11: rules[9] is 1.'), 'And 2 more.']);
  });
});

describe('a file that cannot be read never passes for an empty one', () => {
  test('UTF-16', async () => {
    const path = configFile(Buffer.from(`\uFEFF${SAMPLE}`, 'utf16le'));
    expect(await refusalOf(path)).toMatch(/^FILE is not UTF-8.*UTF-16.*Save it as UTF-8/);
  });

  test('a folder', async () => {
    const path = configFile();
    mkdirSync(path);
    expect(await refusalOf(path)).toContain('Cannot read FILE: it is not a regular file');
  });

  test('a link to nowhere', async () => {
    const path = configFile();
    symlinkSync('moved.yaml', path);
    expect(await refusalOf(path)).toContain('Cannot read FILE: ENOENT');
  });

  test('past the size limit', async () => {
    expect(await refusalOf(configFile('#'.repeat(256 * 1024 + 1)))).toContain('limit of 256 KiB');
  });

  test('aliases that multiply', async () => {
    const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
    expect(await refusalOf(configFile(['k0: &a0 x', ...levels].join('\n')))).toContain('fewer aliases');
  });

  test('an alias that holds itself', async () => {
    expect(await refusalOf(configFile('rules: &a [*a]'))).toContain('line 1: rules[0]');
  });

  test('nesting without end', async () => {
    expect(await refusalOf(configFile(`rules: ${'['.repeat(20_000)}`))).toContain('FILE, line 1');
  });
});

describe('settings given to open', () => {
  test('win over the file, key by key, and may be milliseconds', async () => {
    const overrides = { prompts: { expiresIn: 1500, lease: '2m', extendBy: undefined } };
    expect((await loadConfig(configFile(SAMPLE), overrides)).prompts).toEqual({
      expiresInMs: 1500,
      lapsesInMs: 86_400_000,
      notRunAfterMs: 900_000,
      leaseMs: 120_000,
      extendBy: 3,
      checkApprovers: true,
    });
  });

  test("add to the file's rules and drop none", async () => {
    const { rules } = await loadConfig(configFile(SAMPLE), { rules: [{ allow: '*' }] });
    expect(rules).toEqual([...SAMPLE_CONFIG.rules, { allow: '*' }]);
  });

  test('are checked as strictly', async () => {
    expect(await refusalOf(configFile(), { rules: [{ allow: 'shell', comand: 'ls' }] })).toContain(
      "open({ config }): unknown key 'comand' in rules[0].",
    );
  });

  test.each(['command', 'input'])('cannot widen an allow with an undefined %s', async (key) => {
    expect(await refusalOf(configFile(), { rules: [{ allow: 'shell', [key]: undefined }] })).toContain(
      `rules[0].${key} is undefined`,
    );
  });
});
