import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseSync } from 'rolldown/utils';

const modules = new Map();

/** A built declaration file: what it declares, what it takes from elsewhere, and what it exports. */
function moduleAt(file) {
  if (modules.has(file)) return modules.get(file);
  const text = readFileSync(file, 'utf8');
  const locate = (source) =>
    source.startsWith('.') ? resolve(dirname(file), source).replace(/\.js$/, '.d.ts') : source;
  const [declared, borrowed, exported] = [new Map(), new Map(), new Map()];
  for (const statement of parseSync(file, text).program.body) {
    for (const { local, imported, exported: as, exportKind } of statement.specifiers ?? []) {
      borrowed.set((as ?? local).name, [locate(statement.source.value), (imported ?? local).name]);
      if (as) exported.set(as.name, { isTypeOnly: [exportKind, statement.exportKind].includes('type') });
    }
    const node = statement.declaration ?? statement;
    const name = (node.declarations?.[0] ?? node).id?.name;
    if (name) declared.set(name, node);
    if (name && statement.declaration)
      exported.set(name, { isTypeOnly: /^TS(Interface|TypeAlias)/.test(node.type) });
  }
  const needs = [...text.matchAll(/(?:from |import\()["']([^"']+)["']/g)].map(([, source]) => locate(source));
  return modules.set(file, { declared, borrowed, exported, needs }).get(file);
}

function find(file, name) {
  const { declared, borrowed } = moduleAt(file);
  if (declared.has(name)) return { file, node: declared.get(name) };
  const [source, original] = borrowed.get(name) ?? [];
  return source?.endsWith('.d.ts') ? find(source, original) : undefined;
}

const bare = (member) => member.replace(/[?()]+$/, '');

/** The union may be written out, or be `(typeof LIST)[number]`. */
function textsOf(file, { types = [], objectType }) {
  const name = (objectType?.typeAnnotation ?? objectType)?.exprName?.name;
  const list = name && find(file, name).node.declarations[0].id.typeAnnotation.typeAnnotation.typeAnnotation;
  return (list?.elementTypes ?? types).flatMap(({ literal }) => (literal ? `'${literal.value}'` : []));
}

/** Of a class or an interface, with those that it inherits from ours. Of a union of texts, the texts. */
function membersOf(found) {
  if (!found) return [];
  const { file, node } = found;
  if (node.type === 'TSTypeAliasDeclaration') return textsOf(file, node.typeAnnotation);
  const inherited = (node.extends ?? []).flatMap(({ expression: { name }, typeArguments }) => {
    if (name !== 'Pick' && name !== 'Omit') return membersOf(find(file, name));
    const [whole, keys] = typeArguments.params;
    const named = (keys.types ?? [keys]).map(({ literal }) => literal.value);
    return membersOf(find(file, whole.typeName.name)).filter(
      (member) => named.includes(bare(member)) === (name === 'Pick'),
    );
  });
  const own = (node.body?.body ?? [])
    .filter(({ key }) => key && key.type !== 'PrivateIdentifier')
    .map(({ key, type, optional, static: isStatic }) => {
      const name = key.name ?? `[Symbol.${key.property.name}]`;
      return `${isStatic ? 'static ' : ''}${name}${optional ? '?' : ''}${type.includes('Method') ? '()' : ''}`;
    });
  return [...new Map([...inherited, ...own].map((member) => [bare(member), member])).values()];
}

export function exportsOf(file) {
  return [...moduleAt(resolve(file)).exported].map(([name, { isTypeOnly }]) => {
    const found = find(resolve(file), name);
    if (!found) throw new Error(`${file} exports ${name}, which is not declared. Is it marked internal?`);
    return { name, isTypeOnly, members: membersOf(found) };
  });
}

/** The files and packages that a user's compiler loads for these, and the names that it would miss there. */
export function closureOf(files) {
  const loaded = new Set<string>(files.map((file) => resolve(file)));
  const missing = [];
  for (const file of loaded) {
    if (!file.endsWith('.d.ts')) continue;
    const { needs, borrowed } = moduleAt(file);
    for (const next of needs) loaded.add(next);
    for (const [source, name] of borrowed.values())
      if (source.endsWith('.d.ts') && !find(source, name)) missing.push(`${name} in ${source}`);
  }
  return { loaded: [...loaded], missing };
}

/** What a built script exports. It is read and not run, since running it would load its framework. */
export function valuesOf(file) {
  const { staticExports } = parseSync(file, readFileSync(file, 'utf8')).module;
  return staticExports.flatMap(({ entries }) => entries.map(({ exportName }) => exportName.name));
}
