import { onTestFinished } from 'vitest';
import { buildFolder } from '../support/build-folder.js';
import { bundleSimulation } from './bundle.js';
import { startSimulator } from './simulator.js';

/** A simulator for the length of a test. `plugins` may change the source on its way into the bundle. */
export async function openSimulator(plugins = []) {
  const { dir, remove } = buildFolder();
  onTestFinished(remove);
  const simulator = startSimulator(await bundleSimulation(dir, plugins));
  onTestFinished(simulator.stop);
  return simulator;
}
