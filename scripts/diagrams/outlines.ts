import elkjs from 'elkjs';
import type { State } from '../../src/dashboard/charts/chart.js';
import { layOut } from '../../src/dashboard/charts/layout.js';
import { findOutline, outlineOf, type DrawnOutline } from '../../src/dashboard/charts/outline.js';

/** The dashboard's first view of a chart, which would take a browser seconds. One that is `known` is not drawn again. */
export async function drawOutline(chart: State, known: DrawnOutline[]): Promise<DrawnOutline> {
  const outline = outlineOf(chart);
  return findOutline(known, outline) ?? { outline, drawing: await layOut(outline, new elkjs.default(), [1]) };
}
