import { isDeepStrictEqual } from 'node:util';
import { describe, expect, test } from 'vitest';
import { distinct, moves, neverUsed, reachable, statesOf, triggerOf } from '../support/chart-walk.js';
import { nodes, smallConch, steps } from './conch-walk.js';

const isIn = (node, ...states) => states.some((state) => node.snapshot.matches(state));
const stepsFrom = (...states) => steps.filter(({ from }) => isIn(from, ...states));
const got = (status) => (step) => step.receipts.includes(status);

const changes = ({ from, to, context, started }) =>
  from !== to || started.length > 0 || !isDeepStrictEqual(from.context, context);
const tellsOthers = ({ facts }) => facts.some(({ type }) => type !== 'receipt');
const showsLiveToken = ({ from, event }) =>
  event.token !== undefined && event.token === from.context.turn?.token;
const keepsTurn = ({ from, context }) => context.turn?.token === from.context.turn?.token;
const beginsTurn = (step) => step.context.turn !== undefined && !keepsTurn(step);
/** The place that the step takes out of the queue and into the live turn. */
const admittedBy = ({ from, context }) =>
  from.context.queue.find(({ ticket }) => context.turn?.speakers.some(({ token }) => token === ticket));
const ticketsOf = (places) => places.map(({ ticket }) => ticket);

/** The event, with what sets it apart from others of its type. */
function causeOf({ event }) {
  return [triggerOf(event), event.verdict, event.force && 'forced'].filter(Boolean).join(' ');
}

const causesOf = (some) => distinct(some.map(causeOf));

test('the walk enters every state and takes every transition that the chart declares', () => {
  expect(neverUsed(smallConch, steps)).toEqual([]);
});

describe('one holder', () => {
  test('a live turn is entered only with its token, or by its own session and process while it is silent', () => {
    function standing(step) {
      if (showsLiveToken(step)) return 'token';
      const { session, process } = step.from.context.turn.holder;
      const { place } = step.event;
      return place.session === session && isDeepStrictEqual(place.process, process) ? 'holder' : 'stranger';
    }
    const entries = stepsFrom('active', 'held', 'awaitingHuman').filter(got('acquired'));
    expect(distinct(entries.map((step) => `${step.from.state}: ${standing(step)}`))).toEqual([
      'active.leased: token',
      'active.overdue: token',
      'awaitingHuman: holder',
      'awaitingHuman: token',
      'held: holder',
      'held: token',
    ]);
    expect(moves(entries.filter((step) => !keepsTurn(step)))).toEqual([]);
  });

  test('nobody speaks or is awaited in a turn that has not begun, and nobody carries over into the next', () => {
    const partiesOf = ({ turn }) => [...(turn?.speakers ?? []), ...(turn?.marks ?? [])];
    const crowded = nodes.filter(
      (node) => isIn(node, 'idle', 'granted') && partiesOf(node.context).length > 0,
    );
    expect(statesOf(crowded)).toEqual([]);

    const carriesOver = ({ from, context }) =>
      partiesOf(context).some((party) => partiesOf(from.context).includes(party));
    expect(moves(steps.filter(beginsTurn).filter(carriesOver))).toEqual([]);
  });

  test('no newcomer ends a turn, or begins one while another lasts', () => {
    const arrivals = steps.filter(
      ({ from, event }) =>
        from.context.turn && ['request', 'enqueue', 'promptQueued', 'claim'].includes(event.type),
    );
    expect(moves(arrivals.filter((step) => !keepsTurn(step)))).toEqual([]);
  });

  test('a grant is taken up only by the ticket and the session that it was made to', () => {
    const claims = stepsFrom('granted').filter(got('acquired'));
    const isOthers = ({ from, event: { ticket, session } }) =>
      ticket !== from.context.turn.holder.ticket || session !== from.context.turn.holder.session;
    expect(causesOf(claims)).toEqual(['claim']);
    expect(moves(claims.filter(isOthers))).toEqual([]);
  });

  test('nobody becomes a speaker without being told that it has acquired, but a guest that has waited', () => {
    const gainsSpeaker = ({ from, context }) =>
      context.turn?.speakers.some(
        ({ token }) => !from.context.turn?.speakers.some((old) => old.token === token),
      );
    const isExpected = (step) => got('acquired')(step) || admittedBy(step) !== undefined;
    expect(moves(steps.filter((step) => !!gainsSpeaker(step) !== isExpected(step)))).toEqual([]);
    const isStranger = (step) => admittedBy(step).guestOf !== step.context.turn.token;
    expect(statesOf(steps.filter(admittedBy).map(({ to }) => to))).toEqual(['awaitingHuman']);
    expect(moves(steps.filter(admittedBy).filter(isStranger))).toEqual([]);
  });

  test('one guest speaks at a time, and none speaks on beside its hosts when the wait is over', () => {
    const guestsOf = ({ turn }) => turn?.speakers.filter(({ guest }) => guest) ?? [];
    const room = (node) => (isIn(node, 'awaitingHuman') ? 1 : 0);
    expect(statesOf(nodes.filter((node) => guestsOf(node.context).length > room(node)))).toEqual([]);

    const stays = ({ token }, { turn }) => !!turn?.speakers.some((speaker) => speaker.token === token);
    const endings = stepsFrom('awaitingHuman').filter(({ from, to }) => {
      const [guest] = guestsOf(from.context);
      return guest && guest !== from.context.turn.speakers[0] && !isIn(to, 'awaitingHuman');
    });
    const whoStays = ({ from, context }) =>
      [
        stays(from.context.turn.speakers[0], context) && 'host',
        stays(guestsOf(from.context)[0], context) && 'guest',
      ]
        .filter(Boolean)
        .join(' and ');
    expect(distinct(endings.filter(keepsTurn).map(whoStays))).toEqual(['guest', 'host']);
  });

  test("a prompt gets the floor only in its own session's turn, or in one whose token it shows", () => {
    const intrudes = (step) =>
      step.facts.some(({ type, prompt, token }) => {
        if (type !== 'floorGiven') return false;
        const { turn } = step.context;
        const asker = step.from.context.queue.find(({ ticket }) => ticket === prompt) ?? step.event.place;
        const isInvited = showsLiveToken(step) && asker === step.event.place;
        return token !== turn.token || !(asker.session === turn.holder.session || isInvited);
      });
    expect(moves(steps.filter(intrudes))).toEqual([]);
  });

  test.for([
    ['active.leased', []],
    ['active.overdue', ['after restOfLease', 'ownerProbed unknown']],
    ['held', ['after holdTime']],
  ])('a turn that is %s ends only by its holder, its death, an operator or its time', ([state, byTime]) => {
    const always = ['bump', 'clear', 'clear forced', 'leave', 'ownerProbed gone', 'release', 'turnTooLong'];
    expect(causesOf(stepsFrom(state).filter((step) => !keepsTurn(step)))).toEqual(
      distinct(always.concat(byTime)),
    );
  });

  test('a turn ends with the last of its speakers to go, and no sooner', () => {
    const partyOf = ({ speaker, ticket, owner }) => speaker ?? ticket ?? owner.token;
    const departures = stepsFrom('active', 'held').filter(
      (step) =>
        ['leave', 'ownerProbed gone'].includes(causeOf(step)) ||
        (causeOf(step) === 'release' && showsLiveToken(step)),
    );
    const someoneStays = ({ from, event }) =>
      from.context.turn.speakers.some(({ token }) => token !== partyOf(event));
    expect(moves(departures.filter((step) => keepsTurn(step) !== someoneStays(step)))).toEqual([]);
  });

  test('a holder that loses its turn can read why', () => {
    const whyLost = ({ from, context }) =>
      context.losses.find(({ token }) => token === from.context.turn.token)?.cause;
    const ended = steps.filter(
      (step) => step.from.context.turn && !keepsTurn(step) && !step.event.outsiderHasFloor,
    );
    const ofOwnAccord = [
      'leave',
      'ownerProbed gone',
      'promptEnded',
      'release',
      'resolve',
      'returnTicket',
      'after latestMark',
    ];
    const lost = ended.filter((step) => !ofOwnAccord.includes(causeOf(step)));
    expect(distinct(lost.map((step) => `${causeOf(step)}: ${whyLost(step)}`))).toEqual([
      'after grantTime: unclaimed',
      'after holdTime: holdLapsed',
      'after restOfLease: leaseOver',
      'bump: bumped',
      'clear forced: cleared',
      'clear: cleared',
      'ownerProbed unknown: leaseOver',
      'turnTooLong: tooLong',
    ]);
  });
});

describe('tokens', () => {
  test('each turn has a higher token than any before it', () => {
    const isWrong = (step) => {
      const [before, after] = [step.from.context.lastToken, step.context.lastToken];
      return beginsTurn(step) ? after <= before || step.context.turn.token !== after : after !== before;
    };
    expect(moves(steps.filter(isWrong))).toEqual([]);
  });

  const stale = steps.filter((step) => step.event.token !== undefined && !showsLiveToken(step));

  test('an act with a stale token changes nothing', () => {
    const acts = stale.filter(({ event }) => !event.place);
    expect(causesOf(acts)).toEqual([
      'adopt',
      'bump',
      'clear forced',
      'hold',
      'mark',
      'promptEnded',
      'promptOpened',
      'release',
      'renew',
      'resolve',
      'resume',
    ]);
    expect(moves(acts.filter((step) => changes(step) || tellsOthers(step) || got('recorded')(step)))).toEqual(
      [],
    );
  });

  test('a newcomer with a stale token fares as it would with none', () => {
    const differs = ({ from, event, to, facts }) => {
      const plain = from.steps.find(
        (step) => step.event.place === event.place && !('token' in step.event) && !step.event.skip,
      );
      return plain.to !== to || !isDeepStrictEqual(plain.facts, facts);
    };
    const arrivals = stale.filter(({ event }) => event.place);
    expect(causesOf(arrivals)).toEqual(['promptQueued', 'request']);
    expect(moves(arrivals.filter(differs))).toEqual([]);
  });

  test('a refused event changes nothing and tells no other actor, and neither does a skip', () => {
    const refused = steps.filter(({ receipts }) =>
      receipts.some((status) => !['acquired', 'queued', 'recorded'].includes(status)),
    );
    expect(distinct(refused.map(({ receipts }) => receipts.join(' and ')))).toEqual([
      'awaitingHuman',
      'full',
      'idle',
      'notAwaiting',
      'notFound',
      'skipped',
      'stale',
    ]);
    expect(moves(refused.filter((step) => changes(step) || tellsOthers(step)))).toEqual([]);
  });

  test('whoever waits for a receipt gets exactly one', () => {
    const unanswered = /^(after|leave|ownerProbed|postpone|prompt|renew|turnTooLong)/;
    expect(
      moves(steps.filter((step) => !unanswered.test(causeOf(step)) && step.receipts.length !== 1)),
    ).toEqual([]);
  });
});

describe('the queue', () => {
  /** Those in line at the step's start that it does not take out, with its newcomer last. */
  function lineOf(step) {
    const { from, event } = step;
    const goes = /^(leave|returnTicket|promptEnded|ownerProbed gone)/.test(causeOf(step));
    const leaver = goes && !got('notFound')(step) && (event.ticket ?? event.prompt ?? event.owner.token);
    const line = ticketsOf(from.context.queue).filter((ticket) => ticket !== leaver);
    return got('queued')(step) ? [...line, event.place.ticket] : line;
  }

  // A prompt keeps its place while it has the grant. An operator who takes the grant sends it to the back.
  const unseatsPrompt = ({ from, event, receipts }) =>
    isIn(from, 'granted') &&
    from.context.turn.holder.kind === 'prompt' &&
    'by' in event &&
    receipts[0] === 'recorded';
  const gives = (step) => step.event.type === 'give' && got('recorded')(step);
  const unforced = steps.filter((step) => !gives(step) && !unseatsPrompt(step));

  test('an idle conch has no waiters and no turn, and any other has a turn', () => {
    const isFree = ({ context }) => context.queue.length === 0 && !context.turn;
    expect(statesOf(nodes.filter(isFree))).toEqual(['idle']);
    expect(
      statesOf(nodes.filter((node) => !isFree(node) && (isIn(node, 'idle') || !node.context.turn))),
    ).toEqual([]);
  });

  test('a new turn goes to whoever has waited longest, and to a newcomer only if nobody waits', () => {
    const passesSomeone = (step) =>
      step.context.turn.holder.ticket !== (lineOf(step)[0] ?? step.event.place.ticket);
    expect(moves(unforced.filter(beginsTurn).filter(passesSomeone))).toEqual([]);
  });

  test('waiters keep their order, and none is dropped until it leaves or is served', () => {
    function disturbs(step) {
      const { turn, queue } = step.context;
      const served = [...step.facts.map(({ prompt }) => prompt), admittedBy(step)?.ticket];
      if (beginsTurn(step) && turn.holder.kind !== 'prompt') served.push(turn.holder.ticket);
      return String(ticketsOf(queue)) !== String(lineOf(step).filter((ticket) => !served.includes(ticket)));
    }
    expect(moves(unforced.filter(disturbs))).toEqual([]);
  });

  test("an operator's give puts one waiter first, and leaves the holder and the rest as they were", () => {
    const given = steps.filter((step) => gives(step) && !step.event.outsiderHasFloor);
    expect(statesOf(given.map(({ from }) => from))).toHaveLength(5);
    for (const { from, event, context } of given) {
      const others = ticketsOf(from.context.queue).filter((ticket) => ticket !== event.waiter);
      expect(ticketsOf(context.queue)).toEqual([event.waiter, ...others]);
      expect(context.turn).toBe(from.context.turn);
    }
  });

  test('behind an outsider the grantee is first in line: a give can pass it, and nothing removes it', () => {
    const wholeLine = ({ turn, queue }) => [...new Set(ticketsOf([turn.holder, ...queue]))];
    const acts = steps.filter(({ event }) => event.outsiderHasFloor);
    expect(causesOf(acts)).toEqual(['bump', 'clear forced', 'give']);
    for (const { from, event, context } of acts) {
      const before = wholeLine(from.context);
      const chosen = before.filter((ticket) => ticket === event.waiter);
      expect(wholeLine(context)).toEqual([...new Set([...chosen, ...before])]);
    }
  });

  test("an operator who takes a prompt's grant lets the next waiter go first, and the prompt stays in line", () => {
    const unseated = steps.filter((step) => unseatsPrompt(step) && !gives(step));
    expect(causesOf(unseated)).toEqual(['bump', 'clear', 'clear forced']);
    for (const { from, context } of unseated) {
      const { ticket } = from.context.turn.holder;
      const next = ticketsOf(from.context.queue).find((other) => other !== ticket);
      expect(context.turn.holder.ticket).toBe(next ?? ticket);
      expect(ticketsOf(context.queue).at(-1)).toBe(ticket);
    }
  });

  test('a grantee that leaves, dies or is late gives up the grant', () => {
    const concernsGrantee = ({ from, event }) =>
      (event.ticket ?? event.prompt ?? event.owner?.token) === from.context.turn.holder.ticket;
    const ends = stepsFrom('granted').filter(
      (step) => (step.isTimer || concernsGrantee(step)) && !keepsTurn(step),
    );
    expect(causesOf(ends)).toEqual([
      'after grantTime',
      'leave',
      'ownerProbed gone',
      'promptEnded',
      'returnTicket',
    ]);
  });
});

describe('awaiting a human', () => {
  const awaiting = stepsFrom('awaitingHuman');
  const endsWait = (step) => !isIn(step.to, 'awaitingHuman') || !keepsTurn(step);

  test("nothing ends the wait but a resolve, a prompt's end, the deadline or a forced clear", () => {
    expect(causesOf(awaiting.filter(endsWait))).toEqual([
      'after latestMark',
      'clear forced',
      'promptEnded',
      'resolve',
    ]);
  });

  test("a resolve or a prompt's end does so exactly when it was the last thing awaited", () => {
    const settles = awaiting.filter(
      (step) => ['resolve', 'promptEnded'].includes(causeOf(step)) && showsLiveToken(step),
    );
    const wasLast = ({ from, event }) =>
      from.context.turn.marks.every(({ prompt }) => prompt === event.prompt);
    expect(moves(settles.filter((step) => endsWait(step) !== wasLast(step)))).toEqual([]);
  });

  test('only a change in what is awaited moves the deadline', () => {
    const moved = awaiting.filter((step) => !endsWait(step) && step.started.length > 0);
    expect(causesOf(moved)).toEqual(['mark', 'promptEnded', 'promptQueued', 'resolve']);
  });

  test('the holder stays who it was', () => {
    const swaps = ({ from, context }) => context.turn.holder !== from.context.turn.holder;
    expect(moves(awaiting.filter(keepsTurn).filter(swaps))).toEqual([]);
  });

  test('a skip works in every other state, and has no effect in this one', () => {
    expect(statesOf(steps.filter(got('skipped')).map(({ from }) => from))).toEqual([
      'active.leased',
      'active.overdue',
      'granted',
      'held',
      'idle',
    ]);
    expect(distinct(awaiting.filter(({ event }) => event.skip).flatMap(({ receipts }) => receipts))).toEqual([
      'acquired',
      'full',
      'queued',
    ]);
  });

  test('the holder resumes, but not a later process with its pid, nor another session in its process', () => {
    const requests = awaiting.filter(
      (step) => step.event.type === 'request' && !showsLiveToken(step) && !got('full')(step),
    );
    const answers = requests
      .filter(({ from }) => ['ann', 'annAgain'].includes(from.context.turn.holder.ticket))
      .map(({ event, receipts }) => `${event.place.ticket}: ${receipts}`);
    expect(distinct(answers)).toEqual([
      'ann: acquired',
      'annAgain: acquired',
      'annsNeighbour: queued',
      'annsPid: queued',
      'bob: queued',
    ]);
  });

  test.for(['release', 'ownerProbed gone'])(
    "the last speaker's %s takes effect when the wait ends",
    (cause) => {
      const departures = awaiting.filter(
        (step) =>
          causeOf(step) === cause &&
          step.from.context.turn.speakers.length > 0 &&
          step.context.turn.speakers.length === 0,
      );
      const later = reachable(
        departures.map(({ to }) => to),
        (step) => !endsWait(step) && !got('acquired')(step) && !admittedBy(step),
      );
      const endings = later.flatMap((node) => node.steps).filter(endsWait);
      expect(statesOf(later)).toEqual(['awaitingHuman']);
      expect(causesOf(endings)).toEqual(['after latestMark', 'clear forced', 'promptEnded', 'resolve']);
      expect(moves(endings.filter(keepsTurn))).toEqual([]);
    },
  );

  test('a holder that has stayed gets the floor back', () => {
    const endings = awaiting.filter((step) => endsWait(step) && !step.event.force);
    const stayed = endings.filter(({ from }) => from.context.turn.speakers.length > 0);
    expect(statesOf(stayed.map(({ to }) => to))).toEqual(['active.leased', 'held']);
    expect(moves(stayed.filter((step) => !keepsTurn(step)))).toEqual([]);
  });
});

describe('time', () => {
  test('every state but idle has a timer, and a wait for a human has only its deadline', () => {
    const ownTimers = ({ timers }) => timers.filter((timer) => timer !== 'turnTooLong');
    expect(distinct(nodes.map((node) => `${node.state}: ${ownTimers(node)}`))).toEqual([
      'active.leased: after remoteLease',
      'active.overdue: after restOfLease',
      'awaitingHuman: after latestMark',
      'granted: after grantTime',
      'held: after holdTime',
      'idle: ',
    ]);
  });

  test('the longest-turn timer runs exactly when others wait on an active or held turn', () => {
    const shouldRun = (node) => isIn(node, 'active', 'held') && node.context.queue.length > 0;
    expect(statesOf(nodes.filter((node) => node.timers.includes('turnTooLong') !== shouldRun(node)))).toEqual(
      [],
    );
  });

  test('nothing starts that timer over while it runs', () => {
    const restarts = ({ from, started }) =>
      from.timers.includes('turnTooLong') && started.includes('turnTooLong');
    expect(moves(steps.filter(restarts))).toEqual([]);
  });

  test('a conch never ends, so every state can be left', () => {
    const isStuck = (node) => node.steps.every((step) => step.to.state === node.state && keepsTurn(step));
    expect(statesOf(nodes.filter(isStuck))).toEqual([]);
  });

  test('time alone brings every state to idle', () => {
    // On a shared floor a prompt is granted again and again, until its own timer ends it.
    const expiresInLine = ({ from, event }) =>
      event.type === 'promptEnded' &&
      from.context.queue.some(({ ticket, terms }) => ticket === event.prompt && terms.shared);
    const isStuck = (node) =>
      !reachable([node], (step) => step.isTimer || expiresInLine(step)).some((later) => isIn(later, 'idle'));
    expect(statesOf(nodes.filter(isStuck))).toEqual([]);
  });
});
