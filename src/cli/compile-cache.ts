import module from 'node:module';
import { fileURLToPath } from 'node:url';

/**
 * From Node 22.8, what is loaded after this is compiled only once. The cache lies inside the package, since
 * Node would put it in the temporary folder, where a sandboxed agent could write the code that judges it.
 */
export function cacheCompiledCode(binUrl: string): void {
  const node: typeof module & { enableCompileCache?(folder: string): unknown } = module;
  node.enableCompileCache?.(fileURLToPath(new URL('../node_modules/.cache/handraise', binUrl)));
}
