import { assertEvent, assign, emit, enqueueActions, setup } from 'xstate';
import { isSameProcess, verdictOn, type Owner, type Verdict } from '../owner.js';
import {
  MOST_PARTIES,
  ownerOf,
  type ConchContext,
  type ConchEvent,
  type ConchFact,
  type ConchReceiptStatus,
  type ConchTag,
  type LossCause,
  type Place,
  type Speaker,
  type TurnRecord,
} from './protocol.js';

const KEPT_LOSSES = 16;
const LONGEST_TURN_TIMER = 'longestTurn';

const types: { context?: ConchContext; events?: ConchEvent; emitted?: ConchFact; tags?: ConchTag } = {};

function turnOf({ turn }: ConchContext): TurnRecord {
  if (!turn) throw new Error('The conch has no turn in a state that needs one.');
  return turn;
}

const termsOf = (context: ConchContext) => turnOf(context).holder.terms;

const withTurn = (context: ConchContext, change: Partial<TurnRecord>) => ({
  turn: { ...turnOf(context), ...change },
});

const withSpeaker = (context: ConchContext, id: string, change: (speaker: Speaker) => Partial<Speaker>) =>
  withTurn(context, {
    speakers: turnOf(context).speakers.map((speaker) =>
      speaker.token === id ? { ...speaker, ...change(speaker) } : speaker,
    ),
  });

/** Sets or removes the mark of a prompt, or the holder's own. The holder's own goes too if its time has passed. */
function withMark(context: ConchContext, at: number, prompt: string | undefined, expiresInMs?: number) {
  const others = turnOf(context).marks.filter(
    (mark) => mark.prompt !== prompt && (mark.prompt ?? mark.until > at),
  );
  const marks = expiresInMs === undefined ? others : [...others, { prompt, until: at + expiresInMs }];
  return withTurn(context, { marks, since: turnOf(context).since ?? at });
}

const speakerFor = ({ ticket, process }: Pick<Place, 'ticket' | 'process'>): Speaker => ({
  token: ticket,
  processes: process ? [process] : [],
  holding: false,
});

const withGuest = (context: ConchContext, place: Pick<Place, 'ticket' | 'process'>) =>
  withTurn(context, { speakers: [...turnOf(context).speakers, { ...speakerFor(place), guest: true }] });

const newTurn = ({ lastToken }: ConchContext, holder: Place, start: Partial<TurnRecord> = {}) => ({
  lastToken: lastToken + 1,
  turn: { token: lastToken + 1, holder, speakers: [], marks: [], timed: false, ...start },
});

/** The ticket of the waiter or speaker that the event is about. A speaker's token is its former ticket. */
function partyOf(event: ConchEvent): string {
  assertEvent(event, ['leave', 'returnTicket', 'release', 'ownerProbed', 'promptEnded']);
  if ('ticket' in event) return event.ticket;
  if (event.type === 'promptEnded') return event.prompt;
  return event.type === 'ownerProbed' ? event.owner.token : event.speaker;
}

interface GuardArgs {
  context: ConchContext;
  event: ConchEvent;
}

const showsToken = ({ context, event }: GuardArgs) =>
  'token' in event && event.token !== undefined && event.token === context.turn?.token;

const probeFinds = (verdict: Verdict, owners: (Owner | undefined)[], event: ConchEvent) =>
  event.type === 'ownerProbed' && owners.some((owner) => verdictOn(owner, event) === verdict);

const isGrantee = ({ context, event }: GuardArgs) =>
  'ticket' in event && event.ticket === context.turn?.holder.ticket;

const isPromptOfHolder = (place: Place, { turn }: ConchContext): boolean =>
  place.kind === 'prompt' && place.session === turn?.holder.session;

const guestSpeaks = (context: ConchContext) =>
  turnOf(context).speakers.some(({ guest, holding }) => guest && !holding);

const nextGuest = (context: ConchContext): Place | undefined =>
  context.queue.find(({ guestOf }) => guestOf === turnOf(context).token);

/** A ticket is exact, so it comes before a session that happens to have that name. */
const placeNamed = (waiter: string, { queue }: ConchContext): Place | undefined =>
  queue.find(({ ticket }) => ticket === waiter) ?? queue.find(({ session }) => session === waiter);

/** The guards, actions and delays that the conch chart names. */
export const conchSetup = setup({
  types,
  guards: {
    isFull: ({ context: { queue, turn } }) =>
      queue.length + (turn ? turn.speakers.length + turn.marks.length : 0) >= MOST_PARTIES,
    someoneWaits: ({ context }) => context.queue.length > 0,
    floorIsNotShared: ({ event }) => event.type === 'request' && !event.place.terms.shared,
    skips: ({ event }) => event.type === 'request' && event.skip === true,
    isWaiter: ({ context, event }) =>
      event.type === 'give' && placeNamed(event.waiter, context) !== undefined,
    isTicket: ({ context: { turn, queue }, event }) =>
      event.type === 'returnTicket' &&
      [...(turn && turn.since === undefined ? [turn.holder] : []), ...queue].some(
        ({ kind, ticket }) => kind === 'ticket' && ticket === event.ticket,
      ),
    outsiderHasFloor: ({ event }) => 'outsiderHasFloor' in event && event.outsiderHasFloor === true,
    namesGrantee: ({ context: { turn }, event }) =>
      event.type === 'give' && [turn?.holder.ticket, turn?.holder.session].includes(event.waiter),
    isForced: ({ event }) => event.type === 'clear' && event.force,
    namesOtherTurn: (args) => 'token' in args.event && args.event.token !== undefined && !showsToken(args),

    isGrantee,
    mayClaim: (args) => {
      const { context, event } = args;
      const holder = context.turn?.holder;
      return (
        isGrantee(args) &&
        event.type === 'claim' &&
        holder?.kind !== 'prompt' &&
        event.session === holder?.session
      );
    },
    granteeIsGone: ({ context: { turn }, event }) =>
      probeFinds('gone', [turn && ownerOf(turn.holder)], event),
    granteePromptEnded: ({ context, event }) =>
      event.type === 'promptEnded' && event.prompt === context.turn?.holder.ticket,
    granteeIsPrompt: ({ context }) => context.turn?.holder.kind === 'prompt',
    promptNeedsNoClaim: ({ context: { turn, queue } }) =>
      turn?.holder.kind === 'prompt' &&
      !turn.holder.terms.shared &&
      queue.some(({ ticket }) => ticket === turn.holder.ticket),

    showsToken,
    isSpeaker: (args) => {
      const { context, event } = args;
      return (
        showsToken(args) &&
        'speaker' in event &&
        !!context.turn?.speakers.some(({ token }) => token === event.speaker)
      );
    },
    /** The same session in the same process. An equal pid is not enough. */
    isOriginalHolder: ({ context: { turn }, event }) =>
      event.type === 'request' &&
      event.place.session === turn?.holder.session &&
      isSameProcess(event.place.process, turn.holder.process),
    guestSpeaks: ({ context }) => guestSpeaks(context),
    nextGuestMayEnter: ({ context }) => !guestSpeaks(context) && nextGuest(context) !== undefined,
    promptBelongsToTurn: (args) =>
      args.event.type === 'promptQueued' &&
      (args.event.place.session === args.context.turn?.holder.session || showsToken(args)),
    holderHasQueuedPrompts: ({ context }) => context.queue.some((place) => isPromptOfHolder(place, context)),

    noSpeakerIsLeft: ({ context }) => context.turn?.speakers.length === 0,
    everySpeakerHolds: ({ context }) => !!context.turn?.speakers.every(({ holding }) => holding),
    someoneSpeaks: ({ context }) => !!context.turn?.speakers.some(({ holding }) => !holding),
    othersBeganToWait: ({ context }) => context.queue.length > 0 && context.turn?.timed === false,
    othersStoppedWaiting: ({ context }) => context.queue.length === 0 && context.turn?.timed === true,

    someoneIsGone: ({ context: { turn, queue }, event }) => {
      if (event.type !== 'ownerProbed' || event.verdict !== 'gone') return false;
      const waiter = queue.find(({ ticket }) => ticket === event.owner.token);
      return probeFinds('gone', [...(turn?.speakers ?? []), waiter && ownerOf(waiter)], event);
    },
    speakerCannotBeProbed: ({ context, event }) => probeFinds('unknown', context.turn?.speakers ?? [], event),

    resolvesOwnMark: (args) =>
      showsToken(args) && !!args.context.turn?.marks.some(({ prompt }) => prompt === undefined),
    nobodyIsAwaited: ({ context }) => context.turn?.marks.length === 0,
  },
  delays: {
    grantTime: ({ context }) => termsOf(context).grantMs,
    remoteLease: ({ context }) => Math.min(termsOf(context).remoteLeaseMs, termsOf(context).leaseMs),
    restOfLease: ({ context }) => Math.max(0, termsOf(context).leaseMs - termsOf(context).remoteLeaseMs),
    holdTime: ({ context }) => termsOf(context).holdMs,
    latestMark: ({ context, event }) => {
      const now = 'at' in event ? event.at : 0;
      // A prompt's own expiry should end its mark. This timer stands a moment behind it, in case that fails.
      return Math.max(0, ...turnOf(context).marks.map(({ prompt, until }) => until - now + (prompt ? 1 : 0)));
    },
  },
  actions: {
    receipt: emit((_, { status }: { status: ConchReceiptStatus }) => ({ type: 'receipt' as const, status })),

    joinQueue: assign(({ context, event }) => {
      assertEvent(event, ['request', 'enqueue', 'promptQueued']);
      // The spread comes last: in Node 20, a field after one gives each place a hidden class of its own, and slows every search.
      return { queue: [...context.queue, { joinedAt: event.at, ...event.place }] };
    }),
    moveToFront: assign(({ context, event }) => {
      assertEvent(event, 'give');
      const chosen = placeNamed(event.waiter, context);
      return chosen ? { queue: [chosen, ...context.queue.filter((place) => place !== chosen)] } : {};
    }),
    removeParty: assign(({ context: { queue, turn }, event }) => {
      const party = partyOf(event);
      return {
        queue: queue.filter(({ ticket }) => ticket !== party),
        turn: turn && { ...turn, speakers: turn.speakers.filter(({ token }) => token !== party) },
      };
    }),

    startTurn: assign(({ context, event }) => {
      assertEvent(event, 'request');
      return newTurn(
        context,
        { ...event.place, joinedAt: event.at },
        { since: event.at, speakers: [speakerFor(event.place)] },
      );
    }),
    grantToFirst: assign(({ context }) => {
      const [first] = context.queue;
      if (!first) return {};
      // A prompt keeps its place until it opens, so a grant that lapses does not strand it.
      return {
        ...newTurn(context, first),
        queue: first.kind === 'prompt' ? context.queue : context.queue.slice(1),
      };
    }),
    takeUpGrant: assign(({ context, event }) => {
      assertEvent(event, 'claim');
      const holder = { ...turnOf(context).holder, process: event.speaker.processes[0] };
      return withTurn(context, { holder, since: event.at, speakers: [{ ...event.speaker, holding: false }] });
    }),
    recordLoss: assign(({ context, event }, { cause }: { cause: LossCause }) => {
      const { token, holder } = turnOf(context);
      const loss = { token, ticket: holder.ticket, cause, by: 'by' in event ? event.by : undefined };
      return { losses: [...context.losses, loss].slice(-KEPT_LOSSES) };
    }),
    // An operator who ends a prompt's grant means to let someone else go first.
    sendGranteeToBack: assign(({ context }) => {
      const isGrantee = ({ ticket }: Place) => ticket === turnOf(context).holder.ticket;
      return {
        queue: [...context.queue.filter((place) => !isGrantee(place)), ...context.queue.filter(isGrantee)],
      };
    }),
    putGranteeFirst: assign(({ context }) => {
      const { holder } = turnOf(context);
      return { queue: [holder, ...context.queue.filter(({ ticket }) => ticket !== holder.ticket)] };
    }),
    endTurn: assign({ turn: undefined }),

    addSpeaker: assign(({ context, event }) => {
      assertEvent(event, 'request');
      return withTurn(context, { speakers: [...turnOf(context).speakers, speakerFor(event.place)] });
    }),
    // A new acquire takes over from the speakers that hold. If they could resume too, two would speak.
    dropHoldingSpeakers: assign(({ context }) =>
      withTurn(context, { speakers: turnOf(context).speakers.filter(({ holding }) => !holding) }),
    ),
    addGuest: assign(({ context, event }) => {
      assertEvent(event, 'request');
      return withGuest(context, event.place);
    }),
    queueAsGuest: assign(({ context, event }) => {
      assertEvent(event, 'request');
      const place = { joinedAt: event.at, guestOf: turnOf(context).token, ...event.place };
      return { queue: [...context.queue, place] };
    }),
    admitNextGuest: assign(({ context }) => {
      const guest = nextGuest(context);
      return guest
        ? { ...withGuest(context, guest), queue: context.queue.filter((place) => place !== guest) }
        : {};
    }),
    // Those who waited for the human now speak again, so the guest must go. But a guest that has itself resolved
    // the wait, or beside which nobody speaks, has taken the turn over.
    keepGuestOrHosts: assign(({ context, event }) => {
      const { speakers } = turnOf(context);
      const guest = speakers.find((speaker) => speaker.guest);
      if (!guest) return {};
      const hosts = speakers.slice(0, speakers.indexOf(guest));
      const hasResolved = event.type === 'resolve' && event.speaker === guest.token;
      const leavers = hasResolved || hosts.every(({ holding }) => holding) ? hosts : [guest];
      const stayers = speakers.filter((speaker) => !leavers.includes(speaker));
      return withTurn(context, { speakers: stayers.map(({ guest: _guest, ...speaker }) => speaker) });
    }),
    noteHoldOrResume: assign(({ context, event }) => {
      assertEvent(event, ['hold', 'resume']);
      return withSpeaker(context, event.speaker, () => ({ holding: event.type === 'hold' }));
    }),
    addProcess: assign(({ context, event }) => {
      assertEvent(event, 'adopt');
      return withSpeaker(context, event.speaker, ({ processes }) => ({
        processes: [...processes, event.process],
      }));
    }),

    startLongestTurn: enqueueActions(({ context, enqueue }) => {
      enqueue.raise(
        { type: 'turnTooLong' },
        { id: LONGEST_TURN_TIMER, delay: termsOf(context).longestTurnMs },
      );
      enqueue.assign(withTurn(context, { timed: true }));
    }),
    stopLongestTurn: enqueueActions(({ context, enqueue }) => {
      if (!context.turn?.timed) return;
      enqueue.cancel(LONGEST_TURN_TIMER);
      enqueue.assign(withTurn(context, { timed: false }));
    }),

    giveFloorToPrompt: emit(({ context, event }) => {
      assertEvent(event, 'promptQueued');
      return { type: 'floorGiven' as const, prompt: event.place.ticket, token: turnOf(context).token };
    }),
    giveFloorToQueuedPrompts: enqueueActions(({ context, enqueue }) => {
      const prompts = context.queue.filter((place) => isPromptOfHolder(place, context));
      enqueue.assign({ queue: context.queue.filter((place) => !isPromptOfHolder(place, context)) });
      for (const { ticket } of prompts)
        enqueue.emit({ type: 'floorGiven', prompt: ticket, token: turnOf(context).token });
    }),
    setMark: assign(({ context, event }) => {
      assertEvent(event, ['mark', 'promptOpened']);
      return withMark(context, event.at, event.type === 'mark' ? undefined : event.prompt, event.expiresInMs);
    }),
    removeMark: assign(({ context, event }) => {
      assertEvent(event, ['resolve', 'promptEnded']);
      return withMark(context, event.at, event.type === 'resolve' ? undefined : event.prompt);
    }),
    removeEveryMark: assign(({ context }) => withTurn(context, { marks: [] })),
  },
});
