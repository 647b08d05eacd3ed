import { createHash } from 'node:crypto';

/*
 * A chart sees its long list whole, but most events touch only an end of it. So the snapshot's text holds just the
 * two ends, and between them references to pages, which are payloads of the actor. A page is written when it
 * changes, and read and checked once by each process. A short list has no pages, and is stored as it is.
 */

const PAGE_LENGTH = 16;

export interface Page {
  /** The payload's name and a digest of its text. Names are used again, since payloads are never deleted. */
  reference: string;
  items: readonly unknown[];
}

interface Paginated {
  /** Items and references, in the list's order. */
  entries: unknown[];
  pages: Page[];
  /** The payloads to write, by name. */
  texts: Record<string, string>;
}

/** Items are objects, so any text among them is a reference. */
export const isReference = (entry: unknown): entry is string => typeof entry === 'string';

export const payloadNameOf = (reference: string): string => reference.replace(/#.*/, '');

const referenceTo = (name: string, text: string) =>
  `${name}#${createHash('sha256').update(text).digest('base64url').slice(0, 12)}`;

/** Keeps each earlier page whose very items still stand in a row, and makes new pages of the rest. */
export function paginate(field: string, list: readonly unknown[], earlier: readonly Page[]): Paginated {
  const parts = divide(list, earlier);
  const kept = new Set(parts.filter((part) => 'reference' in part));
  const result: Paginated = { entries: [], pages: [], texts: {} };
  // Emptied, so that nothing of an item outlasts its place in the list.
  for (const page of earlier) if (!kept.has(page)) result.texts[payloadNameOf(page.reference)] = '[]';
  const names = unusedNames(field, kept);

  function newPage(items: unknown[]): Page {
    const [name, text] = [names.next().value, JSON.stringify(items)];
    result.texts[name] = text;
    return { reference: referenceTo(name, text), items };
  }

  for (const part of parts) {
    const isAtEnd = part === parts[0] || part === parts.at(-1);
    if (Array.isArray(part) && isAtEnd && part.length < PAGE_LENGTH) {
      result.entries.push(...part);
    } else {
      const page = Array.isArray(part) ? newPage(part) : part;
      result.pages.push(page);
      result.entries.push(page.reference);
    }
  }
  return result;
}

/** The list as the pages that are intact, and runs of other items, none longer than a page. */
function divide(list: readonly unknown[], pages: readonly Page[]): (Page | unknown[])[] {
  const byFirstItem = new Map(pages.map((page) => [page.items[0], page]));
  const parts: (Page | unknown[])[] = [];
  for (let at = 0; at < list.length;) {
    const page = byFirstItem.get(list[at]);
    const last = parts.at(-1);
    if (page?.items.every((item, offset) => item === list[at + offset])) {
      parts.push(page);
      at += page.items.length;
    } else if (Array.isArray(last) && last.length < PAGE_LENGTH) last.push(list[at++]);
    else parts.push([list[at++]]);
  }
  return parts;
}

function* unusedNames(field: string, pages: Iterable<Page>): Generator<string, never> {
  const used = new Set(Array.from(pages, ({ reference }) => payloadNameOf(reference)));
  for (let number = 0; ; number++) if (!used.has(`${field}.${number}`)) yield `${field}.${number}`;
}

/** Throws if the text is not the one that the reference was made for. */
export function parsePage(reference: string, text = ''): Page {
  const name = payloadNameOf(reference);
  const items: unknown = referenceTo(name, text) === reference && JSON.parse(text);
  if (!Array.isArray(items)) throw new Error(`its page "${name}" is missing or has been changed`);
  return { reference, items };
}

/** The whole list again. */
export function joinPages(entries: readonly unknown[], pages: readonly Page[]): unknown[] {
  const byReference = new Map(pages.map(({ reference, items }) => [reference, items]));
  const list: unknown[] = [];
  for (const entry of entries) {
    const items = isReference(entry) ? byReference.get(entry) : [entry];
    if (!items) throw new Error('its pages have not been read');
    list.push(...items);
  }
  return list;
}

/** The list in that field of a context, which may be anything if the row is damaged. */
export function listIn(context: unknown, field: string): readonly unknown[] {
  const list: unknown = Reflect.get(Object(context), field);
  if (!Array.isArray(list)) throw new Error(`its ${field} is not a list`);
  return list;
}

export const withList = (context: unknown, field: string, list: readonly unknown[]): object =>
  Object.assign({}, context, { [field]: list });
