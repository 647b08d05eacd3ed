import { isSameProcess, verdictOn, type Owner, type Verdict } from '../owner.js';
import { MOST_PARTIES, ownerOf, type ConchContext, type ConchEvent, type Place } from './protocol.js';

interface Moment {
  context: ConchContext;
  event: ConchEvent;
}

const showsToken = ({ context, event }: Moment) =>
  'token' in event && event.token !== undefined && event.token === context.turn?.token;

const probeFinds = (verdict: Verdict, owners: (Owner | undefined)[], event: ConchEvent) =>
  event.type === 'ownerProbed' && owners.some((owner) => verdictOn(owner, event) === verdict);

const isGrantee = ({ context, event }: Moment) =>
  'ticket' in event && event.ticket === context.turn?.holder.ticket;

export const isPromptOfHolder = (place: Place, { turn }: ConchContext): boolean =>
  place.kind === 'prompt' && place.session === turn?.holder.session;

/** A ticket is exact, so it comes before a session that happens to have that name. */
export const placeNamed = (waiter: string, { queue }: ConchContext): Place | undefined =>
  queue.find(({ ticket }) => ticket === waiter) ?? queue.find(({ session }) => session === waiter);

/** The facts that the conch chart decides by. */
export const conchGuards = {
  isFull: ({ context: { queue, turn } }: Moment) =>
    queue.length + (turn ? turn.speakers.length + turn.marks.length : 0) >= MOST_PARTIES,
  someoneWaits: ({ context }: Moment) => context.queue.length > 0,
  floorIsOursAlone: ({ event }: Moment) => event.type === 'request' && !event.place.terms.shared,
  skips: ({ event }: Moment) => event.type === 'request' && event.skip === true,
  isWaiter: ({ context, event }: Moment) =>
    event.type === 'give' && placeNamed(event.waiter, context) !== undefined,
  isTicket: ({ context: { turn, queue }, event }: Moment) =>
    event.type === 'returnTicket' &&
    [...(turn && turn.since === undefined ? [turn.holder] : []), ...queue].some(
      ({ kind, ticket }) => kind === 'ticket' && ticket === event.ticket,
    ),
  outsiderHasFloor: ({ event }: Moment) => 'outsiderHasFloor' in event && event.outsiderHasFloor === true,
  namesGrantee: ({ context: { turn }, event }: Moment) =>
    event.type === 'give' && [turn?.holder.ticket, turn?.holder.session].includes(event.waiter),
  isForced: ({ event }: Moment) => event.type === 'clear' && event.force,
  /** An operator's bump names no turn. One that does is about that turn alone. */
  bumpsThisTurn: (moment: Moment) =>
    moment.event.type === 'bump' && (moment.event.token === undefined || showsToken(moment)),

  isGrantee,
  mayClaim: (moment: Moment) => {
    const { context, event } = moment;
    const holder = context.turn?.holder;
    return (
      isGrantee(moment) &&
      event.type === 'claim' &&
      holder?.kind !== 'prompt' &&
      event.session === holder?.session
    );
  },
  granteeIsGone: ({ context: { turn }, event }: Moment) =>
    probeFinds('gone', [turn && ownerOf(turn.holder)], event),
  granteePromptEnded: ({ context, event }: Moment) =>
    event.type === 'promptEnded' && event.prompt === context.turn?.holder.ticket,
  granteeIsPrompt: ({ context }: Moment) => context.turn?.holder.kind === 'prompt',
  promptNeedsNoClaim: ({ context: { turn, queue } }: Moment) =>
    turn?.holder.kind === 'prompt' &&
    !turn.holder.terms.shared &&
    queue.some(({ ticket }) => ticket === turn.holder.ticket),

  showsToken,
  isSpeaker: (moment: Moment) => {
    const { context, event } = moment;
    return (
      showsToken(moment) &&
      'speaker' in event &&
      !!context.turn?.speakers.some(({ token }) => token === event.speaker)
    );
  },
  /** The same session in the same process. An equal pid is not enough. */
  isOriginalHolder: ({ context: { turn }, event }: Moment) =>
    event.type === 'request' &&
    event.place.session === turn?.holder.session &&
    isSameProcess(event.place.process, turn.holder.process),
  promptBelongsToTurn: (moment: Moment) =>
    moment.event.type === 'promptQueued' &&
    (moment.event.place.session === moment.context.turn?.holder.session || showsToken(moment)),
  holderHasQueuedPrompts: ({ context }: Moment) =>
    context.queue.some((place) => isPromptOfHolder(place, context)),

  noSpeakerIsLeft: ({ context }: Moment) => context.turn?.speakers.length === 0,
  everySpeakerHolds: ({ context }: Moment) => !!context.turn?.speakers.every(({ holding }) => holding),
  someoneSpeaks: ({ context }: Moment) => !!context.turn?.speakers.some(({ holding }) => !holding),
  othersBeganToWait: ({ context }: Moment) => context.queue.length > 0 && context.turn?.timed === false,
  othersStoppedWaiting: ({ context }: Moment) => context.queue.length === 0 && context.turn?.timed === true,

  someoneIsGone: ({ context: { turn, queue }, event }: Moment) =>
    probeFinds('gone', [...(turn?.speakers ?? []), ...queue.map(ownerOf)], event),
  speakerCannotBeProbed: ({ context, event }: Moment) =>
    probeFinds('unknown', context.turn?.speakers ?? [], event),

  resolvesOwnMark: (moment: Moment) =>
    showsToken(moment) && !!moment.context.turn?.marks.some(({ prompt }) => prompt === undefined),
  nobodyIsAwaited: ({ context }: Moment) => context.turn?.marks.length === 0,
};
