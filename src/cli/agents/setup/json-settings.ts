// Our hooks and our MCP server, in the JSON settings that Claude Code, Codex and Gemini CLI lay out alike.
import { isDeepStrictEqual } from 'node:util';
import { stripComments, type JSONPath } from 'jsonc-parser';
import * as z from 'zod';
import { append, remove, replace } from '../../hook/splice-json.js';
import type { Commands } from './agent-setup.js';

export type Hook = { command: string; timeout: number } & Record<string, unknown>;

/** Ends each command, and shows whose it is. */
const MARK = ' # handraise connect';
/** Tells our server's entry from one that the user wrote. */
export const SERVER_MARK = 'HANDRAISE_CONNECTED';

const fields = z.record(z.string(), z.unknown());
const groups = z.array(z.looseObject({ hooks: z.array(fields).optional() }));
const schema = z.looseObject({ hooks: fields.optional(), mcpServers: fields.optional() });
const ourServer = z.looseObject({ env: z.looseObject({ [SERVER_MARK]: z.string() }) });

/** Throws a `SyntaxError` that names the fault. A blank file has no settings. */
export function readJson(text: string): z.output<typeof schema> {
  const { data, error } = schema.safeParse(JSON.parse(stripComments(text, ' ').trim() || '{}'));
  if (data) return data;
  const [issue] = error.issues;
  throw new SyntaxError(`${z.core.toDotPath(issue?.path ?? []) || 'the top level'}: ${issue?.message}`);
}

/** Only Gemini CLI reads comments. The others would ignore the whole file. */
export function requirePlainJson(text: string): string {
  JSON.parse(text.trim() || '{}');
  return text;
}

export function ourHooks(
  text: string,
): { event: string; group: number; index: number; hook: Record<string, unknown> }[] {
  return Object.entries(readJson(text).hooks ?? {}).flatMap(([event, listed]) =>
    (groups.safeParse(listed).data ?? []).flatMap(({ hooks = [] }, group) =>
      hooks.flatMap((hook, index) =>
        String(hook.command).endsWith(MARK) ? { event, group, index, hook } : [],
      ),
    ),
  );
}

/** A hook that is there keeps its place, by which Codex remembers that it is trusted. */
export function withHooks(given: string, wanted: Record<string, Hook>): string {
  let text = withoutHooks(
    given,
    ({ event }, at, all) => !(event in wanted) || all.findIndex((one) => one.event === event) < at,
  );
  for (const [event, { command, ...rest }] of Object.entries(wanted)) {
    const hook = { type: 'command', command: command + MARK, ...rest };
    const there = ourHooks(text).find((one) => one.event === event);
    const listed = readJson(text).hooks?.[event];
    if (listed !== undefined && !groups.safeParse(listed).success)
      throw new SyntaxError(`hooks.${event} is no list of hooks`);
    if (there) text = isDeepStrictEqual(there.hook, hook) ? text : replace(text, pathOf(there), hook);
    else if (listed) text = append(text, ['hooks', event], { hooks: [hook] });
    else text = addMember(text, 'hooks', event, [{ hooks: [hook] }]);
  }
  return text;
}

type Found = ReturnType<typeof ourHooks>[number];

const pathOf = ({ event, group, index }: Found): JSONPath => ['hooks', event, group, 'hooks', index];

/** Each goes with whatever held nothing else. */
export function withoutHooks(
  given: string,
  goes: (found: Found, at: number, all: Found[]) => boolean = () => true,
): string {
  return ourHooks(given)
    .filter(goes)
    .reduceRight((text, found) => {
      const listed = groups.parse(readJson(text).hooks?.[found.event]);
      if (listed[found.group]?.hooks?.length !== 1) return remove(text, pathOf(found));
      return listed.length > 1
        ? remove(text, pathOf(found).slice(0, 3))
        : removeMember(text, 'hooks', found.event);
    }, given);
}

/** A server of that name which the user has set up stays as it is. */
export function withServer(
  text: string,
  { agent, mcp: [command, ...args] }: Commands,
  more: object = {},
): string {
  const server = { command, args, env: { [SERVER_MARK]: agent }, ...more };
  const there = readJson(text).mcpServers?.handraise;
  if (there === undefined) return addMember(text, 'mcpServers', 'handraise', server);
  const stays = isDeepStrictEqual(there, server) || !ourServer.safeParse(there).success;
  return stays ? text : replace(text, ['mcpServers', 'handraise'], server);
}

export function withoutServer(text: string): string {
  return ourServer.safeParse(readJson(text).mcpServers?.handraise).success
    ? removeMember(text, 'mcpServers', 'handraise')
    : text;
}

function addMember(text: string, section: 'hooks' | 'mcpServers', key: string, value: unknown): string {
  if (readJson(text)[section]) return append(text, [section], value, key);
  return append(stripComments(text).trim() ? text : `${text.trimStart()}{}\n`, [], { [key]: value }, section);
}

function removeMember(text: string, section: 'hooks' | 'mcpServers', key: string): string {
  return remove(text, Object.keys(readJson(text)[section] ?? {}).length > 1 ? [section, key] : [section]);
}
