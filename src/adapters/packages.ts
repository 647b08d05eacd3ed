// Loads the CommonJS packages that a user's bundler breaks. In a bundle an addon cannot find its binary, and in
// esbuild's ES modules a `require` of Node's own modules throws. So the installed package comes first, and the
// bundled one serves where a bundle is deployed alone.
import { bundled, type Packages } from '#bundled-packages';
import { installedRequire } from './os/installation.js';
import { bestEffort } from './os/system-calls.js';

export function loadPackage<Name extends keyof Packages>(name: Name): Packages[Name] {
  const load = installedRequire();
  // oxlint-disable-next-line typescript/no-unsafe-return -- it is the package of that name
  return bestEffort(() => load.resolve(name)) ? load(name) : bundled[name]();
}
