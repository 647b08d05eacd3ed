import { processOf } from './prompt-examples.js';

const terms = {
  grantMs: 30_000,
  leaseMs: 300_000,
  remoteLeaseMs: 90_000,
  holdMs: 10_000,
  longestTurnMs: 200_000,
  shared: false,
};

const place = (kind, ticket, session, process) => ({ ticket, kind, session, process, terms });

export const ann = place('caller', 'ann', 'Ann', processOf(1));
export const bob = place('caller', 'bob', 'Bob', processOf(2));
export const cat = place('caller', 'cat', 'Cat', processOf(3));
export const tia = place('ticket', 'tia', 'Tia');

/** Another acquire by Ann's session, in her process. */
export const annAgain = { ...ann, ticket: 'annAgain' };
/** Ann's session, in a later process that was given her pid. */
export const annsPid = { ...ann, ticket: 'annsPid', process: { ...ann.process, startTime: 2 } };
/** Another session in Ann's process. */
export const annsNeighbour = { ...ann, ticket: 'annsNeighbour', session: 'Dan' };

export const annAsks = { ...ann, kind: 'prompt', ticket: 'annAsks' };
export const annAsksMore = { ...annsPid, kind: 'prompt', ticket: 'annAsksMore' };
export const bobAsks = { ...bob, kind: 'prompt', ticket: 'bobAsks' };
