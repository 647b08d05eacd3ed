import { HandraiseError } from '../../base/error.js';
import { parseConchContext } from '../../machines/conch/context.js';
import { conchMachine } from '../../machines/conch/machine.js';
import {
  MOST_PARTIES,
  ownerOf,
  type ConchContext,
  type ConchEvent,
  type Terms,
} from '../../machines/conch/protocol.js';
import type { Config } from '../config/config.js';
import { statesWithin, type ActorKind, type StoredActor } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import type { Sent, Transaction, Unstamped } from '../engine/transaction.js';

export type StoredConch = StoredActor<typeof conchMachine>;
export type ConchMessage = Unstamped<typeof conchMachine>;
export type SentToConch = Sent<typeof conchMachine>;

export const conchKind: ActorKind<typeof conchMachine> = {
  machine: conchMachine,
  version: 1,
  checkContext: parseConchContext,
  pagedList: 'queue',
  index: () => ({}),
  owners: ({ context }) => ownersOfTurn(context.turn),
  waiters: ({ context }) => context.queue.flatMap((place) => ownerOf(place) ?? []),

  annotate(event, { context }, { context: before }) {
    const { turn } = context;
    const isNewTurn = turn !== undefined && turn.token !== before.turn?.token;
    const loss = context.losses.at(-1) === before.losses.at(-1) ? undefined : context.losses.at(-1);
    const sender = senderOf(event, before);
    return {
      by: 'by' in event ? event.by : sender,
      // A session that follows its own events hears when its turn comes.
      session: isNewTurn ? turn.holder.session : (sender ?? before.turn?.holder.session),
      detail: {
        turn: (turn ?? before.turn)?.token,
        holder: turn?.holder.session,
        granted: isNewTurn ? turn.holder.ticket : undefined,
        waiter: event.type === 'give' ? event.waiter : undefined,
        reason: event.type === 'ownerProbed' && !loss ? 'processGone' : loss?.cause,
      },
    };
  },
};

/** Whose death would end the turn: its speakers or, until it has been taken up, its grantee. */
export function ownersOfTurn(turn: ConchContext['turn']) {
  const grantee = turn && turn.since === undefined ? ownerOf(turn.holder) : undefined;
  return grantee ? [grantee] : (turn?.speakers ?? []);
}

function senderOf(event: ConchEvent, { turn, queue }: ConchContext): string | undefined {
  if ('place' in event) return event.place.session;
  if ('by' in event || event.type === 'ownerProbed' || event.type === 'turnTooLong') return undefined;
  if ('token' in event && event.token !== undefined)
    return event.token === turn?.token ? turn.holder.session : undefined;
  const ticket = 'ticket' in event ? event.ticket : 'prompt' in event ? event.prompt : undefined;
  return (turn?.holder.ticket === ticket ? turn?.holder : queue.find((place) => place.ticket === ticket))
    ?.session;
}

/** A conch comes to be with the first event that it is sent. */
export async function sendToConch(tx: Transaction, name: string, event: ConchMessage): Promise<SentToConch> {
  const conch = await tx.get(conchKind, name);
  const sent = await (conch
    ? tx.send(conch, event)
    : tx.create(conchKind, { id: name, input: undefined }, event));
  if (sent.receipt?.status !== 'full') return sent;
  throw new HandraiseError(
    'limit_exceeded',
    `The limit is ${MOST_PARTIES.toLocaleString('en')} waiters, speakers and open prompts on one conch, and "${name}" has that many. Let some finish first.`,
  );
}

export async function conchNames(engine: Engine): Promise<string[]> {
  // With its states named, the query uses an index.
  const states = Object.keys(conchMachine.states).flatMap((state) => statesWithin(conchMachine, state));
  return (await (await engine.read()).find(conchKind, { states })).map(({ id }) => id);
}

export function termsFor(name: string, { conch }: Config): Terms {
  const { grantMs, leaseMs, remoteLeaseMs, holdMs, longestTurnMs } = conch;
  return { grantMs, leaseMs, remoteLeaseMs, holdMs, longestTurnMs, shared: conch.voicemode === name };
}
