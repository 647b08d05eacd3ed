import elkjs, { type ELK } from 'elkjs/lib/elk-api.js';
import { bodyOf } from '../../../client/connection.js';
import type { State } from '../../charts/chart.js';
import type { Drawing } from '../../charts/drawing.js';
import { withGroups } from '../../charts/groups.js';
import { layOut } from '../../charts/layout.js';
import { findOutline, outlineOf, type DrawnOutline } from '../../charts/outline.js';
import { pageOf } from '../../charts/page.js';

/** Somebody is waiting, so no layouts compete, as they do for the files in visualizations/. */
const SEEDS = [1];

let elk: ELK | undefined;

export async function drawingOf(chart: State, isDetailed: boolean): Promise<Drawing> {
  const builtIn = isDetailed ? undefined : findOutline(await builtInOutlines(), outlineOf(chart));
  return builtIn?.drawing ?? drawOnce(chart, isDetailed);
}

async function builtInOutlines(): Promise<DrawnOutline[]> {
  return bodyOf(await fetch('outlines.json'));
}

/** A large chart takes seconds, so it is laid out in a worker, and once for each version of it and of this code. */
async function drawOnce(chart: State, isDetailed: boolean): Promise<Drawing> {
  const key = `handraise-chart:${isDetailed ? 'detailed' : 'outline'}:${chart.id}`;
  const source = JSON.stringify([import.meta.url, chart]);
  // oxlint-disable-next-line typescript/no-unsafe-assignment -- it was written below, and `source` says by which code
  const kept: { source: string; drawing: Drawing } | null = JSON.parse(localStorage.getItem(key) ?? 'null');
  if (kept?.source === source) return kept.drawing;

  elk ??= new elkjs.default({ workerUrl: 'elk-worker.js', algorithms: ['layered'] });
  const shown = isDetailed ? withGroups(chart) : outlineOf(chart);
  const graph = await layOut(shown, elk, SEEDS);
  const drawing = isDetailed ? pageOf(shown, graph) : graph;
  try {
    localStorage.setItem(key, JSON.stringify({ source, drawing }));
  } catch {
    // With the storage full, it is laid out again next time.
  }
  return drawing;
}
