import { isDeepStrictEqual } from 'node:util';
import type { JSONPath } from 'jsonc-parser';
import * as z from 'zod';
import { append, remove } from './splice-json.js';

/** An entry of `hooks.PreToolUse` in Claude Code's settings. */
export interface HookGroup {
  matcher: string;
  hooks: [object];
}

/** Ends the command. Where handraise is not on the PATH, nothing else in it shows whose it is. */
export const MARK = '# handraise hook';

/** Only a line that runs nothing else, since it is removed whole. */
const WRITTEN_BY_HAND = /^(?:npx |[^\s;&|`()]*\/)?handraise hook(?: [^\n\r;&|`()]*)?(?:\|\| exit 2)?$/;
const GROUPS = ['hooks', 'PreToolUse'];

const group = z.looseObject({ hooks: z.array(z.looseObject({ command: z.string().optional() })).optional() });
const settings = z.looseObject({
  disableAllHooks: z.unknown().optional(),
  hooks: z.looseObject({ PreToolUse: z.array(group).optional() }).optional(),
});

/** Throws a `SyntaxError` that names the fault. A blank file is one with no settings. */
export function readSettings(text: string): z.output<typeof settings> {
  const { data, error } = settings.safeParse(JSON.parse(text.trim() || '{}'));
  if (data) return data;
  const [issue] = error.issues;
  throw new SyntaxError(`${z.core.toDotPath(issue?.path ?? []) || 'the top level'}: ${issue?.message}`);
}

/** The settings with this hook of ours, and no other of ours. */
export function withHook(text: string, wanted: HookGroup): string {
  const { hooks } = readSettings(text);
  const isThere = hooks?.PreToolUse?.some((entry) => isDeepStrictEqual(entry, wanted));
  if (isThere && ourHooks(text).length === 1) return text;

  if (!hooks) return append(text.trim() ? text : '{}\n', [], { PreToolUse: [wanted] }, 'hooks');
  if (!hooks.PreToolUse) return append(text, ['hooks'], [wanted], 'PreToolUse');
  // Added first, so that `hooks` is never empty and keeps its place.
  return ourHooks(text).reduceRight(prune, append(text, GROUPS, wanted));
}

export function withoutHook(text: string): string {
  return ourHooks(text).reduceRight(prune, text);
}

function ourHooks(text: string): JSONPath[] {
  return (readSettings(text).hooks?.PreToolUse ?? []).flatMap(({ hooks = [] }, groupIndex) =>
    hooks.flatMap(({ command = '' }, index) =>
      command.endsWith(MARK) || WRITTEN_BY_HAND.test(command)
        ? [[...GROUPS, groupIndex, 'hooks', index]]
        : [],
    ),
  );
}

/** Removes a hook, with whatever held nothing else. */
function prune(text: string, hook: JSONPath): string {
  const { hooks = {} } = readSettings(text);
  const groups = hooks.PreToolUse ?? [];
  if (groups[Number(hook[2])]?.hooks?.length !== 1) return remove(text, hook);
  if (groups.length > 1) return remove(text, hook.slice(0, 3));
  return remove(text, Object.keys(hooks).length > 1 ? GROUPS : ['hooks']);
}
