import { dirname } from 'node:path';
import { bestEffort } from './system-calls.js';

/** Asked of the process, so that bundlers leave it alone. */
const requireFrom = (file: string) => process.getBuiltinModule('node:module').createRequire(file);

/** In a CommonJS bundle, `import.meta` is empty. */
const thisFile = () => import.meta.url || __filename;

let manifestPath: string | undefined;

const ownManifest = () =>
  (manifestPath ??= bestEffort(() => requireFrom(thisFile()).resolve('handraise/package.json')));

/** Where handraise is installed. Nothing, if it was bundled into a program that is deployed without it. */
export function ownFolder(): string | undefined {
  const manifest = ownManifest();
  return manifest && dirname(manifest);
}

/** From handraise's own folder, since pnpm shows a project only its direct dependencies. */
export const installedRequire = (): NodeJS.Require => requireFrom(ownManifest() ?? thisFile());
