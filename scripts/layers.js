// The linter's rule for imports: they run one way, down the layers that docs/internals/architecture.md describes.
import { dirname, relative, resolve } from 'node:path';

/** Lowest first. Each may import those before it. */
const LIBRARY = [
  'base/',
  'machines/',
  'runtime/engine/',
  'runtime/config/',
  'runtime/ports/',
  'runtime/context',
  'runtime/people/',
  'runtime/conch/',
  'runtime/jobs/',
  'runtime/prompts/',
  'runtime/agents/',
  'runtime/board/',
  'runtime/activities/',
  'runtime/actors/',
  'runtime/consumers/',
  'runtime/inbox',
  'runtime/notify/',
  'runtime/kinds',
  'runtime/links',
  'runtime/core',
  'runtime/maintenance/',
  'runtime/search/',
  'runtime/handraise',
  'adapters/',
  'open',
  'index',
  'internal',
];

const API = ['index', 'internal', 'text/'];

/** All that each layer may import, besides itself. */
const ALLOWED = new Map([
  ...LIBRARY.map((layer, index) => /** @type {const} */ ([layer, LIBRARY.slice(0, index)])),
  // A machine is pure, and the engine knows no machine.
  ['machines/', []],
  ['runtime/engine/', ['base/', 'machines/owner']],
  // A notification carries the wording of its item, and offers the answers that an inbox does.
  [
    'runtime/notify/',
    [
      ...LIBRARY.slice(0, LIBRARY.indexOf('runtime/notify/')),
      'text/another-try',
      'text/missed-call',
      'text/preview',
    ],
  ],
  ['testing/', LIBRARY],
  ['text/', ['base/format-time', 'base/format-usage', 'base/visible']],
  ['integrations/', API],
  ['client/', []],
  ['dashboard/charts/', []],
  ['dashboard/view/', [...API, 'dashboard/charts/']],
  ['server/', [...API, 'dashboard/charts/', 'dashboard/view/']],
  ['cli/', [...API, 'integrations/', 'server/']],
  [
    'dashboard/page/',
    [
      'text/',
      'client/',
      'dashboard/charts/',
      'dashboard/view/topics',
      'base/coalesce',
      'base/exact-json',
      'base/format-time',
      'base/visible',
    ],
  ],
]);

/** What each layer may also import for its types alone. */
const ALLOWED_TYPES = new Map([
  ['text/', ['index']],
  ['client/', ['index']],
  ['server/', ['client/updates']],
  ['dashboard/page/', ['index', 'dashboard/view/']],
]);

/** @param {string} file */
const inSource = (file) =>
  relative('src', file)
    .replaceAll('\\', '/')
    .replace(/\.[jt]sx?$/, '');

/** @param {string} path */
const isAt = (path) => (/** @type {string} */ place) =>
  place.endsWith('/') ? path.startsWith(place) : path === place;

/** These run in a browser too. */
const IN_BROWSER = ['text/', 'client/', 'dashboard/charts/', 'dashboard/page/'];

/** @typedef {{ type: string, source?: { value?: unknown } | null, importKind?: string, exportKind?: string }} Import */

/** @param {{ filename: string, report(problem: { node: unknown, message: string }): void }} context */
function create(context) {
  const layer = [...ALLOWED.keys()].find(isAt(inSource(context.filename)));
  if (!layer) {
    const message = 'This file is in no layer. Move it into one, or add its place to scripts/layers.js.';
    return { Program: (/** @type {unknown} */ node) => context.report({ node, message }) };
  }
  /** @param {Import} node */
  const check = (node) => {
    if (!node.source) return;
    const { value: source } = node.source;
    if (typeof source !== 'string')
      return context.report({ node, message: 'Name the module in plain quotes.' });
    if (/^handraise(\/|$)/.test(source) || (source.startsWith('node:') && IN_BROWSER.includes(layer)))
      return context.report({ node, message: `${layer} may not import ${source}.` });
    if (!source.startsWith('.') || source.endsWith('.json')) return;
    const isType = node.type === 'TSImportType' || (node.importKind ?? node.exportKind) === 'type';
    const allowed = [...(ALLOWED.get(layer) ?? []), ...((isType && ALLOWED_TYPES.get(layer)) || [])];
    if ([layer, ...allowed].some(isAt(inSource(resolve(dirname(context.filename), source))))) return;
    context.report({ node, message: `${layer} may import only: ${allowed.join(', ') || 'itself'}.` });
  };
  return {
    ImportDeclaration: check,
    ImportExpression: check,
    TSImportType: check,
    ExportNamedDeclaration: check,
    ExportAllDeclaration: check,
  };
}

export default { meta: { name: 'handraise' }, rules: { layers: { create } } };
