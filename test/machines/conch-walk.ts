import { ownerOf } from '../../src/machines/conch/protocol.js';
import { conchMachine } from '../../src/machines/index.js';
import { walkChart } from '../support/chart-walk.js';
import * as examples from './conch-examples.js';
import { processOf } from './prompt-examples.js';

const { ann, annAgain, annAsks, annAsksMore, annsNeighbour, annsPid, bob, bobAsks, cat, tia } = examples;

const MOST_PARTIES = 3;
const expiresInMs = 60_000;

const isFull = ({ queue, turn }) =>
  queue.length + (turn ? turn.speakers.length + turn.marks.length : 0) >= MOST_PARTIES;

/** The real chart with room for few, which bounds the walk and lets it meet a full conch. */
export const smallConch = conchMachine.provide({ guards: { isFull: ({ context }) => isFull(context) } });

const onSharedFloor = (place) => ({ ...place, terms: { ...place.terms, shared: true } });

/** Everyone at once would make millions of states, so they meet in small casts. */
const casts = [
  [ann, bob, tia],
  [ann, annAgain, annsPid],
  [annAgain, annsNeighbour],
  [ann, annAsks, bobAsks],
  [annAsks, annAsksMore],
  [annAsks, ann, annAgain],
  [bob, annAsks, bobAsks].map(onSharedFloor),
];

const latecomers = [
  { type: 'request', place: cat },
  { type: 'enqueue', place: { ...cat, kind: 'ticket' } },
  { type: 'promptQueued', place: { ...cat, kind: 'prompt' } },
];

/** Whatever a cast could send. Of the tokens, one is the latest turn's and one a former turn's. */
function eventsOf(cast, { lastToken, turn, queue }) {
  const tokens = [lastToken, lastToken - 1];
  const { holder, speakers = [], marks = [] } = turn ?? {};

  function arrivals(place) {
    if (place.kind === 'ticket') return [{ type: 'enqueue', place }];
    // A grant's token is known to nobody until it is taken up.
    const known = turn?.since === undefined ? [lastToken - 1] : tokens;
    const type = place.kind === 'prompt' ? 'promptQueued' : 'request';
    return [
      { type, place },
      ...known.map((token) => ({ type, place, token })),
      ...(type === 'request' ? [{ type, place, skip: true }] : []),
    ];
  }

  function fromWaiter(place) {
    const { kind, ticket, session } = place;
    const speaker = { token: ticket, processes: [place.process ?? processOf(4)] };
    return [
      { type: 'give', by: 'operator', waiter: ticket },
      { type: 'postpone', ticket },
      { type: 'returnTicket', ticket },
      { type: 'claim', ticket, session, speaker },
      { type: 'claim', ticket, session: 'stranger', speaker },
      ...(kind === 'prompt'
        ? [
            { type: 'promptClaim', ticket },
            { type: 'promptEnded', prompt: ticket },
          ]
        : [{ type: 'leave', ticket }]),
      ...(kind === 'caller' ? probesOf(ownerOf(place)) : []),
    ];
  }

  const fromSpeaker = (owner) => [
    { type: 'leave', ticket: owner.token },
    ...probesOf(owner),
    { type: 'resolve', token: lastToken, speaker: owner.token },
    ...tokens.flatMap((token) => [
      ...['hold', 'resume', 'renew', 'release'].map((type) => ({ type, token, speaker: owner.token })),
      // Each adoption grows the context, so one speaker of the smallest cast makes one.
      ...(owner.token === 'annsNeighbour' && owner.processes.length === 1
        ? [{ type: 'adopt', token, speaker: owner.token, process: processOf(5) }]
        : []),
    ]),
  ];

  function eventsFrom(place) {
    const { ticket } = place;
    const speaker = speakers.find(({ token }) => token === ticket);
    if (speaker) return fromSpeaker(speaker);
    if (marks.some(({ prompt }) => prompt === ticket))
      return tokens.map((token) => ({ type: 'promptEnded', prompt: ticket, token }));
    const isHolder = holder?.ticket === ticket;
    if (queue.some((waiter) => waiter.ticket === ticket) || (isHolder && turn.since === undefined))
      return fromWaiter(place);
    // A ticket is used once, so its owner comes back only when the turn that bears its name is over.
    return isHolder ? [] : arrivals(place);
  }

  return [
    ...cast.flatMap(eventsFrom),
    ...(isFull({ queue, turn }) ? latecomers : []),
    ...tokens.flatMap((token) => [
      { type: 'mark', token, expiresInMs },
      { type: 'resolve', token },
      { type: 'release', token, speaker: 'nobody' },
      { type: 'bump', by: 'voicemode', token },
      { type: 'clear', by: 'operator', token, force: true },
    ]),
    { type: 'promptOpened', prompt: 'late', token: lastToken - 1, expiresInMs },
    ...(holder?.terms.shared && turn.since === undefined ? behindOutsider(cast) : []),
    { type: 'give', by: 'operator', waiter: 'nobody' },
    { type: 'bump', by: 'operator' },
    ...[true, false].map((force) => ({ type: 'clear', by: 'operator', force })),
  ];
}

const behindOutsider = (cast) =>
  [
    ...cast.map(({ ticket }) => ({ type: 'give', waiter: ticket })),
    { type: 'bump' },
    { type: 'clear', force: true },
  ].map((act) => ({ ...act, by: 'operator', outsiderHasFloor: true }));

const probesOf = (owner) =>
  ['alive', 'gone', 'unknown'].map((verdict) => ({ type: 'ownerProbed', owner, verdict }));

const walks = casts.map((cast) =>
  walkChart(smallConch, {
    events: ({ context }) => eventsOf(cast, context),
    // Tokens and losses only ever grow, and the events are made to fit whichever token a node has.
    essence: ({ turn, queue }) => [
      queue.map(({ ticket, guestOf }) => [ticket, guestOf !== undefined && guestOf === turn?.token]),
      turn && [turn.holder.ticket, turn.since, turn.speakers, turn.marks, turn.timed],
    ],
    // A prompt that is given the floor opens in the same transaction.
    replyTo: ({ type, prompt, token }) =>
      type === 'floorGiven' && { type: 'promptOpened', prompt, token, expiresInMs },
  }),
);

export const nodes = walks.flatMap((walk) => walk.nodes);
export const steps = walks.flatMap((walk) => walk.steps);
