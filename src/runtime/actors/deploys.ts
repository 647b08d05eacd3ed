import { hasCode } from '../../base/error.js';
import type { ActorRow } from '../engine/store.js';
import { promptKind } from '../prompts/prompt-kind.js';
import type { ActorSystem } from './actor-system.js';
import { chartKind, editionOf, storeChart } from './charts/chart-kind.js';
import type { Chart } from './charts/charts.js';
import { nodesWithin } from './charts/states.js';
import { retryStuck, stuckFilter } from './delivery/stuck.js';
import { readSaved } from './steps/saved-actor.js';

export interface MigrateResult {
  /** How many actors were moved, children included. */
  migrated: number;
  /** Those whose migration threw. They stay as they were. */
  failed: { kind: string; id: string; reason: string }[];
}

const STUCK_AT_ONCE = 50;

/**
 * What a process does when it is given a machine. It stores the drawings. If one has changed under the same
 * version, it says so, and starts the delays and invocations that stored actors now lack.
 * @internal
 */
export function introduce(system: ActorSystem, charts: [Chart, ...Chart[]]): () => Promise<void> {
  const { engine } = system;
  const editions = charts.map((chart) => ({ chart, ...editionOf(chart) }));
  return async () => {
    const changed = await engine.execute(async (tx) => {
      const found: typeof editions = [];
      for (const one of editions) {
        const known = (await tx.get(chartKind, one.chart.kind))?.snapshot.context;
        // It is stored only once its actors have been seen to, so that a process that dies meanwhile loses nothing.
        if (known?.version === one.edition.version && known.digest !== one.edition.digest) found.push(one);
        else await storeChart(tx, one.chart.kind, one);
      }
      return found;
    });
    for (const { chart, ...edition } of changed) {
      engine.warn(
        new Error(
          `The machine "${chart.kind}" has changed, and its version is still ${chart.version}. Stored actors go on ` +
            'in the new one. If they may not fit it, or older processes still run, raise its `version`.',
        ),
      );
      const mayLack = nodesWithin(chart.machine.root).some(
        ({ after, invoke }) => after.length + invoke.length > 0,
      );
      if (mayLack)
        await upgradeAll(
          system,
          [chart],
          (row) => row.version === chart.version && readSaved(row).saved.status === 'active',
        );
      await engine.execute((tx) => storeChart(tx, chart.kind, edition));
    }
    const stuck = await (await engine.read()).find(promptKind, stuckFilter(charts[0].kind));
    for (let start = 0; start < stuck.length; start += STUCK_AT_ONCE)
      await engine.execute((tx) => retryStuck(tx, stuck.slice(start, start + STUCK_AT_ONCE)));
  };
}

/** @internal Brings the chosen actors of those charts up to their machines, a page at a time. */
export async function upgradeAll(
  system: ActorSystem,
  charts: readonly Chart[],
  isChosen: (row: ActorRow) => boolean,
): Promise<MigrateResult> {
  const result: MigrateResult = { migrated: 0, failed: [] };
  const upgrade = async (row: ActorRow) => {
    try {
      if (isChosen(row) && (await system.execute((cascade) => cascade.upgrade(row)))) result.migrated++;
    } catch (error) {
      if (!hasCode(error, 'actor_damaged')) throw error;
      result.failed.push({ kind: row.kind, id: row.id, reason: error.message });
    }
  };
  for (const { kind } of charts) {
    const reader = await system.engine.read();
    for await (const page of reader.pages({ kind })) await Promise.all(page.map(upgrade));
  }
  return result;
}
