import type { ActorSnapshot } from '../../index.js';
import { Handraise, type ActorReport, type Editions } from '../../internal.js';
import { summaryOfActor, type ActorSummary } from './actor-summary.js';

export interface KindSummary {
  kind: string;
  actors: number;
}

export interface ActorDetail extends ActorSnapshot {
  summary: ActorSummary;
  /** Only a user's actor has them. */
  editions?: Editions;
}

export type ActorTree = Pick<ActorReport, 'kind' | 'id' | 'waiting' | 'children' | 'more'>;

/** Users' machines, and then the built-in kinds of which there is an actor. */
export async function kindSummaries(hr: Handraise): Promise<KindSummary[]> {
  const counts = await (await Handraise.surveyOf(hr)).counts();
  const machines = await (await Handraise.actorAdminOf(hr)).machines();
  return [...new Set([...machines, ...(await hr.snapshots.kinds())])].flatMap((kind) => {
    const actors = counts.reduce((sum, count) => sum + (count.kind === kind ? count.actors : 0), 0);
    return actors > 0 || machines.includes(kind) ? { kind, actors } : [];
  });
}

export async function actorDetail(hr: Handraise, kind: string, id: string): Promise<ActorDetail | undefined> {
  const actor = await hr.snapshots.get(kind, id);
  if (!actor) return undefined;
  const editions = await (await Handraise.surveyOf(hr)).editionsOf(actor);
  return { ...actor, summary: await summaryOfActor(hr.snapshots, actor), editions };
}

/** Of a user's actor. */
export async function actorTree(hr: Handraise, kind: string, id: string): Promise<ActorTree | undefined> {
  const admin = await Handraise.actorAdminOf(hr);
  const report = (await admin.machines()).includes(kind) ? await admin.show(kind, id) : undefined;
  return report && { kind, id, waiting: report.waiting, children: report.children, more: report.more };
}
