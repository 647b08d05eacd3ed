import elkjs from 'elkjs';
import { StateMachine } from 'xstate';
import { chartOf } from '../../src/dashboard/charts/chart-of.js';
import { collisionsIn } from '../../src/dashboard/charts/collisions.js';
import { withGroups } from '../../src/dashboard/charts/groups.js';
import { layOut } from '../../src/dashboard/charts/layout.js';
import type { DrawnOutline } from '../../src/dashboard/charts/outline.js';
import { pageOf } from '../../src/dashboard/charts/page.js';
import * as exported from '../../src/machines/index.js';
import { configJson } from '../../src/runtime/actors/chart-json.js';
import { toMermaid } from './mermaid.js';
import { drawOutline } from './outlines.js';
import { toSvg } from './svg.js';

/**
 * What belongs in `visualizations/`, by file name: three files for each exported machine. To check the files,
 * `seeds` spares the search for each chart's best layout, and `known` the drawing of unchanged outlines.
 */
export async function diagramFiles(
  seeds: Record<string, number> = {},
  known: DrawnOutline[] = [],
): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  const chosen: Record<string, number> = {};
  const outlines: string[] = [];
  for (const machine of Object.values<unknown>(exported)) {
    if (!(machine instanceof StateMachine)) continue;
    const chart = chartOf(machine.root);
    const grouped = withGroups(chart);
    const seed = seeds[chart.name];
    const drawing = await layOut(grouped, new elkjs.default(), seed === undefined ? undefined : [seed]);
    chosen[chart.name] = drawing.seed;
    const hidden = collisionsIn(drawing);
    if (hidden.length > 0 && seed === undefined) {
      throw new Error(
        `Every layout of "${chart.name}" hides some text: ${hidden.join('; ')}. ` +
          'Try more seeds, or wider spacing in elk-graph.ts.',
      );
    }
    files.set(`${chart.name}.svg`, toSvg(chart.name, pageOf(grouped, drawing)));
    files.set(`${chart.name}.mmd`, toMermaid(chart));
    files.set(`${chart.name}.json`, configJson(machine));
    outlines.push(JSON.stringify(await drawOutline(chart, known)));
  }
  files.set('outlines.json', `[\n${outlines.join(',\n')}\n]\n`);
  return files.set('seeds.json', `${JSON.stringify(chosen, null, 2)}\n`);
}
