// A user's bundler and file tracer follow these calls, and nothing is loaded until one is made. An `import` cannot
// be both that and synchronous. `packages.ts` is the only reader. This file ships as it is.
exports.bundled = {
  'better-sqlite3': () => require('better-sqlite3'),
  pg: () => require('pg'),
  'pg-connection-string': () => require('pg-connection-string'),
  pidusage: () => require('pidusage'),
};
