import { isDeepStrictEqual } from 'node:util';
import { parseTree, type JSONPath, type Node } from 'jsonc-parser';
import * as z from 'zod';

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

// Printing the settings again would respell numbers, sort numeric keys and unfold lists. So these two splice the text.
// jsonc-parser's own `modify` reformats every line that it touches, and removing 22 from `[1,22]` leaves `[12]`.

/** Adds a last member to the container at `path`, laid out like its neighbours. An object needs the `key`. */
function append(json: string, path: JSONPath, value: unknown, key?: string): string {
  const container = containerAt(json, path);
  const last = container.children?.at(-1);
  const newline = /\r\n|\n|\r/.exec(json)?.[0] ?? '\n';
  const step = /^[ \t]+(?=")/m.exec(json)?.[0] ?? '  ';
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const laidOut = (indent: string) =>
    newline + indent + label + JSON.stringify(value, undefined, step).replaceAll('\n', newline + indent);

  if (!last) {
    const outer = indentAt(json, container.offset);
    return withContent(json, container, laidOut(outer + step) + newline + outer);
  }
  const isOnOneLine = !/[\r\n]/.test(json.slice(container.offset, last.offset));
  const member = isOnOneLine ? ` ${label}${JSON.stringify(value)}` : laidOut(indentAt(json, last.offset));
  return `${json.slice(0, endOf(last))},${member}${json.slice(endOf(last))}`;
}

/** Undoes `append`. */
function remove(json: string, path: JSONPath): string {
  const container = containerAt(json, path.slice(0, -1));
  const { children = [] } = container;
  const member = memberOf(container, path.at(-1));
  const [before, after] = [-1, 1].map((offset) => children[children.indexOf(member) + offset]);
  if (before) return json.slice(0, endOf(before)) + json.slice(endOf(member));
  if (after) return json.slice(0, member.offset) + json.slice(after.offset);
  return withContent(json, container, '');
}

function containerAt(json: string, path: JSONPath): Node {
  let container = parseTree(json);
  for (const name of path) {
    const member = container && memberOf(container, name);
    container = member?.type === 'property' ? member.children?.[1] : member;
  }
  if (!container) throw new SyntaxError('it holds no JSON');
  return container;
}

/** Of a key that is there twice, an edit could change the one that Claude Code ignores. */
function memberOf({ type, children = [] }: Node, name: string | number | undefined): Node {
  const [member, duplicate] = children.filter(
    (child, index) => (type === 'array' ? index : child.children?.[0]?.value) === name,
  );
  if (!member || duplicate) throw new SyntaxError(`"${name}" must be there exactly once`);
  return member;
}

const endOf = ({ offset, length }: Node) => offset + length;

const withContent = (json: string, container: Node, content: string) =>
  json.slice(0, container.offset + 1) + content + json.slice(endOf(container) - 1);

function indentAt(json: string, position: number): string {
  const lineStart = Math.max(json.lastIndexOf('\n', position), json.lastIndexOf('\r', position)) + 1;
  return /^[ \t]*/.exec(json.slice(lineStart))?.[0] ?? '';
}
