import elkjs from 'elkjs/lib/elk-api.js';
import type { State } from '../../../charts/chart.js';
import type { Drawing } from '../../../charts/drawing.js';
import { withGroups } from '../../../charts/groups.js';
import { layOut } from '../../../charts/layout.js';
import { outlineOf } from '../../../charts/outline.js';
import { pageOf } from '../../../charts/page.js';

/** In a worker, since a large chart takes seconds. */
const elk = new elkjs.default({ workerUrl: 'elk-worker.js', algorithms: ['layered'] });

/** Somebody is waiting, so fewer layouts compete than for the files in visualizations/. */
const SEEDS = [1, 2];

export async function drawingOf(chart: State, isDetailed: boolean): Promise<Drawing> {
  if (!isDetailed) return layOut(outlineOf(chart), elk, SEEDS);
  const grouped = withGroups(chart);
  return pageOf(grouped, await layOut(grouped, elk, SEEDS));
}
