// The prompt model's paths with approvers: one from the first request on, and one where terms come after the approval.
import { inputTag } from '../../src/machines/prompt/protocol.js';
import { claim, comeBack, edits, floorComes, raising, requestOf, runner, token } from './prompt-moves.js';
import { did, IMPORTED, imported, move, statusOf } from './world.js';

const ESCALATION = 20_000;
const [fay, gus, lee, sam] = Object.entries({
  fay: 'finance',
  gus: 'finance',
  lee: 'leads',
  sam: 'finance',
}).map(([by, group]) => ({ by, groups: [group] }));

/** Each as a request says it, and as the chart gets it. */
const twoFromFinance = [
  {
    approvers: { group: 'finance', count: 2, escalate: [{ after: ESCALATION, group: 'leads' }] },
    requester: 'sam',
  },
  {
    approvers: [{ group: 'finance', count: 2, escalate: [{ afterMs: ESCALATION, group: 'leads' }] }],
    requesters: ['sam'],
  },
];
const oneFromLegal = [
  { approvers: { group: 'legal' } },
  { approvers: [{ group: 'legal', count: 1, escalate: [] }] },
];
const noEdits = [{ editable: false }, { editable: false }];
const forZoe = [{ requester: 'zoe' }, { requesters: ['zoe'] }];

function ask(hr, input, more) {
  const request = { ...requestOf(input), ...more, wait: 0 };
  return input.kind === 'guard'
    ? hr.session('agent').propose(request)
    : hr.session('agent').question(request);
}

const raises = move(
  'an agent asks two from finance',
  { type: 'raise', ruling: { effect: 'ask' }, interactive: true, terms: twoFromFinance[1] },
  async (world) => {
    const asker = await world.spawn();
    await asker.run((hr) => ask(hr, world.input, twoFromFinance[0]));
  },
);

const joins = (how, [more, terms], type = 'tighten') =>
  move(`the same request comes ${how}`, { type, terms }, async ({ hr, input }) => {
    await ask(hr, input, { ...more, title: 'Again?' });
  });

const approves = ({ context }, voter) =>
  move(`${voter.by} approves`, { type: 'approve', ...voter, seen: inputTag(context) }, async ({ hr, id }) =>
    statusOf(hr.prompts.approve(id, { ...voter, digest: (await hr.prompts.get(id)).digest })),
  );

const replies = (voter) =>
  move(`${voter.by} replies`, { type: 'reply', text: 'yes', ...voter }, ({ hr, id }) =>
    statusOf(hr.prompts.reply(id, 'yes', voter)),
  );

const settles = (voter) =>
  move(
    `${voter.by} allows another try`,
    { type: 'settle', as: 'retry', ...voter, probe: { owner: runner, verdict: 'unknown' } },
    (world) =>
      statusOf(
        world.probe('unknown', world.runner ?? {}, (hr) =>
          hr.prompts.settle(world.id, { as: 'retry', ...voter }),
        ),
      ),
  );

const samDenies = move('sam denies', { type: 'deny', ...sam }, ({ hr, id }) =>
  statusOf(hr.prompts.deny(id, sam)),
);

const refusedAnswers = [
  samDenies,
  ...['approve', 'deny'].map((type) =>
    move(`fay sends ${type} for another input`, { type, ...fay, seen: 'old' }, ({ hr, id }) =>
      statusOf(hr.prompts[type](id, { ...fay, digest: 'old' })),
    ),
  ),
];

const gusEdits = move('gus edits', { type: 'approve', ...gus, editedInputDigest: 'edited' }, ({ hr, id }) =>
  statusOf(hr.prompts.approve(id, { ...gus, input: 'edited' })),
);

function withApprovers(snapshot, { input }) {
  if (snapshot.matches('new')) return [raises];
  const isQuestion = input.kind === 'question';
  const votes = [fay, gus, lee, sam].map((voter) =>
    isQuestion ? replies(voter) : approves(snapshot, voter),
  );
  if (!snapshot.hasTag('undecided'))
    return [
      votes.at(-1),
      settles(sam),
      snapshot.hasTag('notRun') && samDenies,
      (snapshot.matches('answered') || snapshot.hasTag('notRun')) &&
        joins('for legal', oneFromLegal, 'insist'),
    ];
  const { editable, edit } = snapshot.context;
  return [
    votes,
    !isQuestion && [refusedAnswers, !edit && gusEdits, editable !== false && joins('with no edits', noEdits)],
    snapshot.matches('queued') && floorComes,
  ];
}

const HANDS_BACK = 'stricter terms come as the claim commits, and the runtime closes';

const handsBack = move(
  HANDS_BACK,
  [claim, { type: 'tighten', terms: oneFromLegal[1] }, { type: 'unclaim', token }],
  async (world) => {
    const late = (world.runner = await comeBack(world));
    world.onNext('claim', () => {
      world.inBackground(ask(late.hr, world.input, oneFromLegal[0]));
      void late.hr.close();
    });
    await late.runUntil('unclaim', late.guard);
  },
);

/** A human approves an edit, and the requests that come after want more. */
function withLateTerms(snapshot, path) {
  if (snapshot.matches('new')) return raising(path.input).slice(0, 1);
  if (snapshot.matches('pending')) return [edits];
  if (snapshot.hasTag('finished') || did(path, HANDS_BACK)) return [];
  const { quorums, requesters, editable } = snapshot.context;
  const isRetry = snapshot.hasTag('retry');
  return [
    quorums && snapshot.hasTag('notRun') && samDenies,
    !requesters && joins('for zoe', forZoe),
    snapshot.hasTag('claimable') && handsBack,
    snapshot.hasTag('claimable') && !did(path, IMPORTED) && imported,
    (isRetry || snapshot.matches('unknown')) && !quorums && joins('for two from finance', twoFromFinance),
    snapshot.matches('unknown') && [
      [fay, gus, sam].map(settles),
      editable !== false && joins('with no edits', noEdits),
    ],
  ];
}

export const stories = { approvers: withApprovers, lateTerms: withLateTerms };
