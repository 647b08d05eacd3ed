#!/usr/bin/env node
// The program's first file. It is built alone and kept small, since `handraise hook` starts before every tool call
// and needs none of the other commands.
import { startHook } from './hook/start-hook.js';

if (!startHook(process.argv.slice(2), import.meta.dirname)) {
  cacheCompiledCode();
  await import('./command-line.js');
}

/**
 * From Node 22.8, what is loaded after this is compiled only once. The cache lies inside the package, since
 * Node would put it in the temporary folder, where a sandboxed agent could write the code that judges it.
 */
function cacheCompiledCode(): void {
  const module = process.getBuiltinModule('node:module');
  const node: typeof module & { enableCompileCache?(folder: string): unknown } = module;
  node.enableCompileCache?.(`${import.meta.dirname}/../node_modules/.cache/handraise`);
}
