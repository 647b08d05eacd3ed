import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { editSettings } from '../../src/cli/hook/settings-file.js';
import { MARK, withHook, withoutHook } from '../../src/cli/hook/settings.js';
import { scratchFolder } from '../support/scratch.js';

const command = (line) => ({ type: 'command', command: line });
const OURS = { matcher: '*', hooks: [command(`node bin.js hook ${MARK}`)] };
const THEIRS = { matcher: 'Bash', hooks: [command('./lint "a]}, b"')] };
const install = (text) => withHook(text, OURS);

test('in any layout, it adds what printing again would, once, and uninstalling gives the file back', () => {
  const hooks = fc.constantFrom(undefined, { Stop: [THEIRS] }, { PreToolUse: [THEIRS], Stop: [] });
  const layout = [
    fc.constantFrom('  ', '    ', '\t'),
    fc.constantFrom('\n', '\r\n'),
    fc.constantFrom('', '\ufeff'),
  ];
  fc.assert(
    fc.property(fc.jsonValue(), hooks, ...layout, (env, before, indent, newline, bom) => {
      const saved = (value) =>
        bom + `${JSON.stringify(value, undefined, indent)}\n`.replaceAll('\n', newline);
      const text = saved({ env, hooks: before });
      const after = { ...before, PreToolUse: [...(before?.PreToolUse ?? []), OURS] };

      expect(install(text)).toBe(saved({ env, hooks: after }));
      expect(install(install(text))).toBe(install(text));
      expect(withoutHook(install(text))).toBe(text);
    }),
    { seed: 5, numRuns: 100 },
  );
});

test('it keeps what printing again would change', () => {
  const text = String.raw`{"b": 1.0, "2": [12345678901234567890,1e3], "1": "\u00e9\/" }`;
  expect(install(text)).toContain(text.slice(0, -2));
  expect(JSON.parse(install(text)).hooks).toEqual({ PreToolUse: [OURS] });
  expect(withoutHook(install(text))).toBe(text);
});

test("it replaces earlier hooks of ours, one written by hand too, and keeps others' beside them", () => {
  const shared = { matcher: 'Edit', hooks: [command('handraise hook'), command('handraise hook && ./mine')] };
  const old = { matcher: 'Bash', hooks: [command(`old hook ${MARK}`)] };
  const { hooks } = JSON.parse(install(JSON.stringify({ hooks: { PreToolUse: [old, shared, THEIRS] } })));
  expect(hooks.PreToolUse).toEqual([{ ...shared, hooks: [shared.hooks[1]] }, THEIRS, OURS]);
});

test.for(['handraise hook --timeout 1h\n./mine', './mine;/bin/handraise hook', 'handraise hook > >(./mine)'])(
  'the hook %j runs more than ours, and is kept',
  (line) => {
    const text = JSON.stringify({ hooks: { PreToolUse: [{ hooks: [command(line)] }] } });
    expect(withoutHook(text)).toBe(text);
  },
);

test.for(['', ' \n', '{}', '{"hooks": {}}', '{"hooks": {"PreToolUse": [ ]}}'])(
  '%j has room for it',
  (text) => {
    expect(JSON.parse(install(text))).toEqual({ hooks: { PreToolUse: [OURS] } });
  },
);

test.for([
  '{"a": 1,}',
  '[]',
  'null',
  '{"hooks": []}',
  '{"hooks": {"PreToolUse": {}}}',
  '{"hooks": {}, "hooks": {}}',
])('%s is refused', (text) => expect(() => install(text)).toThrow(SyntaxError));

test('edits at once all land, behind a link, with the mode and byte order mark kept', async () => {
  const folder = scratchFolder();
  const [file, link] = [join(folder, 'dotfile.json'), join(folder, 'settings.json')];
  writeFileSync(file, '\ufeff');
  chmodSync(file, 0o660);
  symlinkSync(file, link);

  await Promise.all([link, file, link, file].map((path) => editSettings(path, (text) => `${text}x`)));

  expect(readFileSync(file, 'utf8')).toBe('\ufeffxxxx');
  expect([lstatSync(link).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o660]);
  expect(readdirSync(folder)).toEqual(['dotfile.json', 'settings.json']);
});

test('a link to nowhere and a UTF-16 file are refused untouched', async () => {
  const folder = scratchFolder();
  const [link, wide] = [join(folder, 'link.json'), join(folder, 'wide.json')];
  symlinkSync(join(folder, 'gone'), link);
  writeFileSync(wide, '\ufeff{}', 'utf16le');

  await expect(editSettings(link, install)).rejects.toThrow('leads nowhere');
  await expect(editSettings(wide, install)).rejects.toThrow('not UTF-8');
  expect([readdirSync(folder), readFileSync(wide, 'utf16le')]).toEqual([
    ['link.json', 'wide.json'],
    '\ufeff{}',
  ]);
});
