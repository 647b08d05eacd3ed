// Printing the settings again would respell numbers, sort numeric keys and unfold lists. So these splice the text.
// jsonc-parser's own `modify` reformats every line that it touches, and removing 22 from `[1,22]` leaves `[12]`.
import { parseTree, type JSONPath, type Node } from 'jsonc-parser';

/** Adds a last member to the container at `path`, laid out like its neighbours. An object needs the `key`. */
export function append(json: string, path: JSONPath, value: unknown, key?: string): string {
  const container = containerAt(json, path);
  const last = container.children?.at(-1);
  const [newline, step] = [newlineOf(json), stepOf(json)];
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const laidOut = (indent: string) =>
    newline + indent + label + JSON.stringify(value, undefined, step).replaceAll('\n', newline + indent);

  if (!last) {
    const outer = indentAt(json, container.offset);
    return withContent(
      json,
      container,
      contentOf(json, container).trimEnd() + laidOut(outer + step) + newline + outer,
    );
  }
  const isOnOneLine = !/[\r\n]/.test(json.slice(container.offset, last.offset));
  const member = isOnOneLine ? ` ${label}${JSON.stringify(value)}` : laidOut(indentAt(json, last.offset));
  return `${json.slice(0, endOf(last))},${member}${json.slice(endOf(last))}`;
}

/** Undoes `append`. */
export function remove(json: string, path: JSONPath): string {
  const container = containerAt(json, path.slice(0, -1));
  const { children = [] } = container;
  const member = memberOf(container, path.at(-1));
  const [before, after] = [-1, 1].map((offset) => children[children.indexOf(member) + offset]);
  if (before)
    return (
      json.slice(0, endOf(before)) +
      commentsIn(json.slice(endOf(before), member.offset)) +
      json.slice(endOf(member))
    );
  if (after) return json.slice(0, member.offset) + json.slice(after.offset);
  return withContent(
    json,
    container,
    commentsIn(
      json.slice(container.offset + 1, member.offset) + json.slice(endOf(member), endOf(container) - 1),
    ),
  );
}

/** Puts another value in the place of an array's item. */
export function replace(json: string, path: JSONPath, value: unknown): string {
  const item = containerAt(json, path);
  const text = JSON.stringify(value, undefined, stepOf(json)).replaceAll(
    '\n',
    newlineOf(json) + indentAt(json, item.offset),
  );
  return json.slice(0, item.offset) + text + json.slice(endOf(item));
}

/** What must stay of the text between two members. Gemini CLI's settings may have comments. */
const commentsIn = (gap: string) =>
  gap.includes('/') ? gap.replace(/^((?:\s|\/\/.*|\/\*[^]*?\*\/)*),/, '$1') : '';

const newlineOf = (json: string) => /\r\n|\n|\r/.exec(json)?.[0] ?? '\n';

const stepOf = (json: string) => /^[ \t]+(?=")/m.exec(json)?.[0] ?? '  ';

const contentOf = (json: string, container: Node) => json.slice(container.offset + 1, endOf(container) - 1);

function containerAt(json: string, path: JSONPath): Node {
  let container = parseTree(json);
  for (const name of path) {
    const member = container && memberOf(container, name);
    container = member?.type === 'property' ? member.children?.[1] : member;
  }
  if (!container) throw new SyntaxError('it holds no JSON');
  return container;
}

/** Of a key that is there twice, an edit could change the one that the agent ignores. */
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
