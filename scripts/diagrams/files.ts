import elkjs from 'elkjs';
import type { State } from '../../src/dashboard/charts/chart.js';
import { collisionsIn } from '../../src/dashboard/charts/collisions.js';
import { withGroups } from '../../src/dashboard/charts/groups.js';
import { layOut } from '../../src/dashboard/charts/layout.js';
import { findOutline, foldedOutlineOf, type DrawnOutline } from '../../src/dashboard/charts/outline.js';
import { pageOf } from '../../src/dashboard/charts/page.js';
import { chartOf } from '../../src/dashboard/view/chart-of.js';
import { configJson } from '../../src/runtime/actors/charts/chart-json.js';
import { builtInKinds } from '../../src/runtime/kinds.js';
import { toMermaid } from './mermaid.js';
import { overviewOf, overviewPage } from './overview.js';
import { toSvg } from './svg.js';

const nameOf = ({ id }: { id: string }) => id.replace('handraise-', '');
const machines = builtInKinds
  .map(({ machine }) => machine)
  .toSorted((a, b) => nameOf(a).localeCompare(nameOf(b)));

/**
 * What belongs in `visualizations/`, by file name: four files for each built-in machine. To check the files,
 * `seeds` spares the search for each chart's best layout, and `known` the drawing of unchanged outlines.
 */
export async function diagramFiles(
  seeds: Record<string, number> = {},
  known: DrawnOutline[] = [],
): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  const chosen: Record<string, number> = {};
  const outlines: string[] = [];
  const elk = new elkjs.default();

  async function draw(name: string, chart: State) {
    const seed = seeds[name];
    const drawing = await layOut(chart, elk, seed === undefined ? undefined : [seed]);
    chosen[name] = drawing.seed;
    const hidden = collisionsIn(drawing);
    if (hidden.length === 0 || seed !== undefined) return drawing;
    throw new Error(
      `Every layout of "${name}" hides some text: ${hidden.join('; ')}. ` +
        'Try more seeds, or wider spacing in elk-graph.ts.',
    );
  }

  for (const machine of machines) {
    const chart = chartOf(machine.root);
    const { name } = chart;
    const grouped = withGroups(chart);
    const overview = await draw(`${name}-overview`, overviewOf(chart));
    files.set(`${name}.svg`, toSvg(name, pageOf(grouped, await draw(name, grouped))));
    files.set(`${name}-overview.svg`, toSvg(name, overviewPage(overview)));
    files.set(`${name}.mmd`, toMermaid(chart));
    files.set(`${name}.json`, configJson(machine));
    // The dashboard's first view of a chart, which would take a browser seconds to lay out.
    const outline = foldedOutlineOf(chart);
    outlines.push(
      JSON.stringify(findOutline(known, outline) ?? { outline, drawing: await layOut(outline, elk, [1]) }),
    );
  }
  files.set('outlines.json', `[\n${outlines.join(',\n')}\n]\n`);
  return files.set('seeds.json', `${JSON.stringify(chosen, null, 2)}\n`);
}
