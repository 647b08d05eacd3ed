import { promptMachine } from '../../src/machines/index.js';
import { inputTag } from '../../src/machines/prompt/protocol.js';
import { walkChart } from '../support/chart-walk.js';
import { requests, runnerOf } from './prompt-examples.js';

const finance = { group: 'finance', count: 2, escalate: [{ afterMs: 60_000, group: 'leads' }] };
const legal = { people: ['liv'], count: 1, escalate: [] };

const voters = [
  { by: 'fay', groups: ['finance'] },
  { by: 'FAY', groups: ['finance', 'leads'] },
  { by: 'gus', groups: ['finance'] },
  { by: 'lee', groups: ['leads'] },
  { by: 'liv' },
  { by: 'sam', groups: ['finance'] },
  { by: 'eve', groups: ['sales'] },
  { by: 'liv', via: 'sharedToken' },
];
const [fay, , gus] = voters;
const runner = runnerOf('first');
const probe = { owner: runner, verdict: 'gone' };

const raises = (terms) =>
  [{ effect: 'ask' }, ...['rule', 'grant'].map((by) => ({ effect: 'allow', by, reason: 'Why.' }))].map(
    (ruling) => ({
      type: 'raise',
      ruling,
      interactive: true,
      terms,
    }),
  );

const joins = (...terms) =>
  terms.flatMap((one) => ['tighten', 'insist'].map((type) => ({ type, terms: one })));

/** The record only ever grows. Of it, a count looks only at the last vote. */
const essence = ({ decisions, decision, settlement, ...context }) => ({
  ...context,
  timesUnknown: undefined,
  timesNotRun: undefined,
  reruns: undefined,
  remark: undefined,
  decision: decision?.type,
  settlement: settlement?.as,
  last: decisions?.at(-1).text ?? decisions?.at(-1).as,
  quorums: context.quorums?.map((quorum) => ({
    ...quorum,
    since: 0,
    escalatedAt: quorum.escalatedAt.length,
    votes: quorum.votes.toSorted(),
  })),
});

const walk = (input, terms, eventsIn) =>
  walkChart(promptMachine, {
    input,
    events: (snapshot) => (snapshot.matches('new') ? raises(terms) : eventsIn(snapshot).flat()),
    essence,
  });

const asked = { approvers: [finance], requesters: ['sam'] };
const floorGiven = { type: 'floorGiven', token: 7 };

/** From the request to its decision. */
const voting = walk(requests.guardOnConch, asked, ({ context }) => [
  voters.map((voter) => ({ type: 'approve', ...voter, seen: inputTag(context) })),
  voters.map((voter) => ({ type: 'deny', ...voter })),
  ['approve', 'deny'].map((type) => ({ type, ...gus, seen: 'older' })),
  { type: 'approve', ...gus },
  context.edit ? [] : { type: 'approve', ...fay, editedInputDigest: 'edited' },
  { type: 'settle', as: 'done', by: 'eve' },
  joins({ approvers: [legal] }, { editable: false }),
  floorGiven,
]);

const replying = walk(requests.choiceOnConch, asked, () => [
  voters.slice(0, 4).flatMap((voter) => ['yes', 'no'].map((text) => ({ type: 'reply', ...voter, text }))),
  joins({ approvers: [legal] }).slice(1),
  floorGiven,
]);

/** Terms that come only once the call has been approved. */
const settling = walk(requests.guard, undefined, (snapshot) =>
  snapshot.matches('pending')
    ? [{ type: 'approve', by: 'ann', editedInputDigest: 'edited' }]
    : [
        joins({ approvers: [finance] }, { requesters: ['sam'] }, { editable: false }),
        { type: 'claim', runner },
        snapshot.hasTag('notRun') ? [fay, voters[6]].map((voter) => ({ type: 'deny', ...voter })) : [],
        { type: 'unclaim', token: runner.token },
        { type: 'ownerProbed', ...probe },
        [fay, gus, voters[6]].flatMap((voter) =>
          ['done', 'retry'].map((as) => ({ type: 'settle', as, ...voter, probe })),
        ),
      ],
);

export const voteWalks = { voting, replying, settling };
export const voteSteps = Object.values(voteWalks).flatMap(({ steps }) => steps);
