import { expect, test, vi } from 'vitest';
import { openStore } from './sqlite-fixture.js';

const driver = vi.hoisted(() => ({ version: '', construct: vi.fn() }));
vi.mock('../../src/adapters/packages.js', () => ({ loadPackage: () => driver.construct }));
vi.mock('../../src/adapters/os/installation.js', () => ({ installedRequire: () => () => driver }));

function install({ version, napi }) {
  vi.spyOn(process, 'versions', 'get').mockReturnValue({ ...process.versions, napi });
  driver.version = version;
  driver.construct.mockReset().mockImplementation(function () {
    throw new Error('Could not locate the bindings file. Tried: …');
  });
}

test('a driver that would crash this Node is never loaded, and the error says what to install', async () => {
  install({ version: '13.2.0', napi: '9' });
  await expect(openStore(':memory:')).rejects.toThrow('pnpm add better-sqlite3@12');
  expect(driver.construct).not.toHaveBeenCalled();
});

test.for([
  { version: '12.11.1', napi: '9' },
  { version: '13.2.0', napi: '10' },
])('an addon that was not built is named, with how to build it (%o)', async (installed) => {
  install(installed);
  await expect(openStore(':memory:')).rejects.toThrow('npm rebuild better-sqlite3');
});

test('a bundle that is deployed without the driver says which to install', async () => {
  install({ version: undefined, napi: '9' });
  await expect(openStore(':memory:')).rejects.toThrow('npm install better-sqlite3@12');
});
