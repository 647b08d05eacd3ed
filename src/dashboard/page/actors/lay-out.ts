import elkjs, { type ELK } from 'elkjs/lib/elk-api.js';
import { bodyOf } from '../../../client/connection.js';
import type { State } from '../../charts/chart.js';
import type { Drawing } from '../../charts/drawing.js';
import { withGroups } from '../../charts/groups.js';
import { layOut } from '../../charts/layout.js';
import { findOutline, foldedOutlineOf, type DrawnOutline } from '../../charts/outline.js';
import { pageOf } from '../../charts/page.js';
import type { View } from './chart.js';

/** Somebody is waiting, so no layouts compete, as they do for the files in visualizations/. */
const SEEDS = [1];

let elk: ELK | undefined;

export async function drawingOf(chart: State, { isDetailed, open }: View): Promise<Drawing> {
  const shown = isDetailed ? withGroups(chart) : foldedOutlineOf(chart, open);
  const builtIn = isDetailed ? undefined : findOutline(await builtInOutlines(), shown);
  return builtIn?.drawing ?? drawOnce(shown, isDetailed);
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
  const graph = await layOut(chart, elk, SEEDS);
  const drawing = isDetailed ? pageOf(chart, graph) : graph;
  try {
    localStorage.setItem(key, JSON.stringify({ source, drawing }));
  } catch {
    // With the storage full, it is laid out again next time.
  }
  return drawing;
}
