import { AsyncResource } from 'node:async_hooks';

/**
 * Has `fn` run in the async context of this moment, whoever calls it. `AsyncResource.bind` does the same, but on
 * Node 20 it wraps a deprecated getter each time, which cost 2% of a run of three activities.
 */
export function inThisContext<Args extends unknown[], T>(fn: (...args: Args) => T): (...args: Args) => T {
  const resource = new AsyncResource('handraise');
  return (...args) => resource.runInAsyncScope(fn, undefined, ...args);
}
