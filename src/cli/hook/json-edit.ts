// Changes valid JSON in place. Parsing and printing it again would also respell numbers, sort numeric keys and unfold lists.

export type JsonPath = readonly (string | number)[];

/** An item of a list, or a key with its value. */
interface Member {
  key?: string;
  start: number;
  valueStart: number;
  end: number;
}

interface Container {
  /** The positions of its brackets. */
  open: number;
  close: number;
  members: Member[];
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Adds a last member to the container at `path`, laid out like its neighbours. An object needs the `key`. */
export function append(json: string, path: JsonPath, value: unknown, key?: string): string {
  const { open, close, members } = containerAt(json, path);
  const last = members.at(-1);
  const newline = /\r\n|\n|\r/.exec(json)?.[0] ?? '\n';
  const step = /^[ \t]+(?=")/m.exec(json)?.[0] ?? '  ';
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const laidOut = (indent: string) =>
    newline + indent + label + JSON.stringify(value, undefined, step).replaceAll('\n', newline + indent);

  if (!last) {
    const outer = indentAt(json, open);
    return json.slice(0, open + 1) + laidOut(outer + step) + newline + outer + json.slice(close);
  }
  const isOnOneLine = !/[\r\n]/.test(json.slice(open, last.start));
  const member = isOnOneLine ? ` ${label}${JSON.stringify(value)}` : laidOut(indentAt(json, last.start));
  return `${json.slice(0, last.end)},${member}${json.slice(last.end)}`;
}

/** Undoes `append`. */
export function remove(json: string, path: JsonPath): string {
  const { open, close, members } = containerAt(json, path.slice(0, -1));
  const member = memberOf(members, path.at(-1));
  const [before, after] = [-1, 1].map((offset) => members[members.indexOf(member) + offset]);
  if (before) return json.slice(0, before.end) + json.slice(member.end);
  if (after) return json.slice(0, member.start) + json.slice(after.start);
  return json.slice(0, open + 1) + json.slice(close);
}

function containerAt(json: string, path: JsonPath): Container {
  let container = readContainer(json, json.search(/[{[]/));
  for (const name of path) container = readContainer(json, memberOf(container.members, name).valueStart);
  return container;
}

function memberOf(members: Member[], name: string | number | undefined): Member {
  const [member, twin] = members.filter(({ key }, index) => (key ?? index) === name);
  if (!member || twin) throw new SyntaxError(`"${name}" must be there exactly once`);
  return member;
}

function readContainer(json: string, open: number): Container {
  const members: Member[] = [];
  let member: Member | undefined;
  let depth = 0;
  let previous = '';
  for (const { 0: token, index } of json.slice(open + 1).matchAll(TOKEN)) {
    const start = open + 1 + index;
    if (token === '}' || token === ']') depth--;
    if (depth < 0) return { open, close: start, members };
    if (depth === 0 && token === ',') member = undefined;
    else {
      if (!member) members.push((member = { start, valueStart: start, end: start }));
      if (depth === 0 && token === ':') member.key = String(JSON.parse(previous));
      if (depth === 0 && previous === ':') member.valueStart = start;
      member.end = start + token.length;
    }
    if (token === '{' || token === '[') depth++;
    previous = token;
  }
  throw new SyntaxError('a bracket is not closed');
}

function indentAt(json: string, position: number): string {
  const lineStart = Math.max(json.lastIndexOf('\n', position), json.lastIndexOf('\r', position)) + 1;
  return /^[ \t]*/.exec(json.slice(lineStart))?.[0] ?? '';
}
