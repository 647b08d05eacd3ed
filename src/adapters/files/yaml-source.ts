import {
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type ErrorCode,
  type YAMLMap,
} from 'yaml';
import { HandraiseError, toError, type ErrorCode as OurErrorCode } from '../../base/error.js';

const QUOTE_THE_STAR = "YAML reads a leading * as an alias. Put the pattern in quotes, as in '*'.";

/** For the mistakes that people make, where the parser's own message speaks to a programmer. */
const MENDS: Partial<Record<ErrorCode, string>> = {
  BAD_ALIAS: QUOTE_THE_STAR,
  MULTIPLE_DOCS: 'A second YAML document begins here. Remove the "---" and join the two.',
  TAB_AS_INDENT: 'YAML does not allow tabs as indentation. Use spaces.',
  TAG_RESOLVE_FAILED: 'YAML reads a leading ! as a tag. Remove it: a pattern cannot be negated.',
};

export interface YamlSource {
  value: unknown;
  /** The file and line where the key at this path was written. */
  locate(keys: PropertyKey[]): string;
}

interface YamlOptions {
  /** The code of whatever goes wrong with this file. */
  code: OurErrorCode;
  /** Reads no value as a number or a boolean. */
  onlyText?: boolean;
  /** How often one anchor may be used. By default, the parser's own limit of 100. */
  mostAliases?: number;
}

/** Its errors name the file and the line. */
export function parseYaml(
  source: string,
  path: string,
  { code, onlyText = false, mostAliases }: YamlOptions,
): YamlSource {
  // The parser does not end a line at a lone CR, so a leading comment would swallow every rule.
  const text = source.replaceAll(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    stringKeys: true,
    uniqueKeys: false,
    ...(onlyText && { schema: 'failsafe', customTags: ['null'], merge: true }),
  });
  const place = (offset: number) => `${path}, line ${lineCounter.linePos(offset).line}`;
  const refuse = (offset: number, mend: string) => {
    const written = text.split('\n')[lineCounter.linePos(offset).line - 1]?.trim().slice(0, 80);
    const quoted = written ? `cannot read ${JSON.stringify(written)}. ` : '';
    const hint = written?.includes('\u00a0') ? ' The line has a no-break space: type a plain one.' : '';
    return new HandraiseError(code, `${place(offset)}: ${quoted}${mend}${hint}`);
  };

  // A warning means that the parser guessed, and a guess must not become a rule.
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw refuse(problem.pos[0], MENDS[problem.code] ?? `${problem.message}.`);

  const anchors = new Set<string | undefined>();
  visit(document, {
    Value(_, node) {
      anchors.add(node.anchor);
      const repeated = isMap(node) && repeatedKey(node);
      if (repeated)
        throw refuse(startOf(repeated) ?? 0, 'This key appears twice. Keep one, or join the two.');
    },
    Alias(_, alias) {
      if (!anchors.has(alias.source)) throw refuse(startOf(alias) ?? 0, QUOTE_THE_STAR);
    },
  });

  return {
    value: toValue(document, path, { code, mostAliases }),
    locate: (keys) => place(offsetOf(document.contents, keys) ?? 0),
  };
}

/** The parser's own check blames the line before, when that line's value is empty. */
function repeatedKey(map: YAMLMap): unknown {
  const seen = new Set<string>();
  for (const { key } of map.items) {
    if (seen.has(String(key))) return key;
    seen.add(String(key));
  }
  return undefined;
}

function toValue(document: Document, path: string, { code, mostAliases }: YamlOptions): unknown {
  try {
    return document.toJS({ maxAliasCount: mostAliases });
  } catch (cause) {
    const message = `${path}: ${toError(cause).message}. Write the values out, with fewer aliases.`;
    throw new HandraiseError(code, message, { cause });
  }
}

/** Where the last of the keys is written or, failing that, the nearest key that holds it. */
function offsetOf(node: unknown, [key, ...deeper]: PropertyKey[]): number | undefined {
  if (isMap(node)) {
    const pair = node.items.find((item) => isScalar(item.key) && item.key.value === key);
    return pair && (offsetOf(pair.value, deeper) ?? startOf(pair.key));
  }
  if (isSeq(node) && typeof key === 'number')
    return offsetOf(node.items[key], deeper) ?? startOf(node.items[key]);
  return undefined;
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
