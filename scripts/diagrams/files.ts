import { StateMachine } from 'xstate';
import * as exported from '../../src/machines/index.js';
import { chartOf } from './chart.js';
import { withGroups } from './groups.js';
import { toJson } from './json.js';
import { layOut } from './layout.js';
import { toMermaid } from './mermaid.js';
import { pageOf } from './page.js';
import { toSvg } from './svg.js';

/** What belongs in `visualizations/`, by file name: three files for each exported machine. */
export async function diagramFiles(): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const machine of Object.values<unknown>(exported)) {
    if (!(machine instanceof StateMachine)) continue;
    const chart = chartOf(machine.root);
    const grouped = withGroups(chart);
    files.set(`${chart.name}.svg`, toSvg(chart.name, pageOf(grouped, await layOut(grouped))));
    files.set(`${chart.name}.mmd`, toMermaid(chart));
    files.set(`${chart.name}.json`, toJson(machine.config));
  }
  return files;
}
