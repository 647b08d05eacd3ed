import elkjs from 'elkjs';
import { StateMachine } from 'xstate';
import * as exported from '../../src/machines/index.js';
import { chartOf } from '../../src/charts/chart-of.js';
import { collisionsIn } from '../../src/charts/collisions.js';
import { withGroups } from '../../src/charts/groups.js';
import { configJson } from '../../src/charts/config-json.js';
import { layOut } from '../../src/charts/layout.js';
import { toMermaid } from './mermaid.js';
import { pageOf } from '../../src/charts/page.js';
import { toSvg } from './svg.js';

/** What belongs in `visualizations/`, by file name: three files for each exported machine. */
export async function diagramFiles(): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const machine of Object.values<unknown>(exported)) {
    if (!(machine instanceof StateMachine)) continue;
    const chart = chartOf(machine.root);
    const grouped = withGroups(chart);
    const drawing = await layOut(grouped, new elkjs.default());
    const hidden = collisionsIn(drawing);
    if (hidden.length > 0) {
      throw new Error(
        `Every layout of "${chart.name}" hides some text: ${hidden.join('; ')}. ` +
          'Try more seeds, or wider spacing in elk-graph.ts.',
      );
    }
    files.set(`${chart.name}.svg`, toSvg(chart.name, pageOf(grouped, drawing)));
    files.set(`${chart.name}.mmd`, toMermaid(chart));
    files.set(`${chart.name}.json`, configJson(machine));
  }
  return files;
}
