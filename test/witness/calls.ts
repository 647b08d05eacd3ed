import { isRecorded } from './record.js';

const NOTHING_RAN = new Set(['denied', 'expired', 'cancelled']);

/** The promises of prompts and guarded calls. A request's subject is its call, and an answer's is its prompt. */
export function judgeCalls({ record, terms, breach }) {
  const prompts = new Map();

  function promptFor(id, call) {
    if (!prompts.has(id)) prompts.set(id, { id, runs: [], requests: [] });
    const prompt = prompts.get(id);
    prompt.call ??= call;
    if (call && call !== prompt.call)
      breach('a prompt belongs to one request', `${call} was given the prompt of ${prompt.call}.`);
    return prompt;
  }

  const retriesOf = (id) => record.mayHaveActed('settle', id).filter(({ as }) => as === 'retry');

  /** A denial that came so long after an approval that the call may have been back in the inbox, as not run. */
  function takesBack(answer) {
    const approvals = [
      ...record.mayHaveActed('answer', answer.subject).filter(approves),
      ...retriesOf(answer.subject),
    ];
    return !approves(answer) && approvals.some((one) => record.msBetween(one, answer) >= terms.lapseMs / 2);
  }

  const mayBeTakenBack = (id) => record.mayHaveActed('answer', id).some(takesBack);
  const decides = (answer) => isRecorded(answer) && !takesBack(answer);

  /** The answer that won, or until that is known, all that may have. */
  function contenders({ id }) {
    const answers = record.mayHaveActed('answer', id);
    return answers.some(decides) ? answers.filter(decides) : answers;
  }

  function isApproved(prompt, { input, rule }) {
    const approvals = rule === 'allow' ? [{ edit: undefined }] : contenders(prompt).filter(approves);
    return approvals.some(
      ({ edit, saw }) => JSON.stringify(edit ?? saw ?? terms.input) === JSON.stringify(input),
    );
  }

  function fitsDecision({ kind, mayWithdraw, result: { status } }, answer) {
    if (status === 'pending' || (status === 'cancelled' && mayWithdraw)) return true;
    if (!approves(answer)) return status === 'denied';
    // Another asker that gave up before it heard has withdrawn the approval.
    if (kind === 'ask') return status === 'approved' || status === 'cancelled';
    if (status === 'denied') return mayBeTakenBack(answer.subject);
    // An approval that nobody has used can lapse, or be withdrawn by another asker.
    return status !== 'expired' || record.msSince(answer) >= terms.lapseMs;
  }

  /** News comes in any order, so each piece has the whole prompt judged again. */
  function judge(prompt) {
    const { id, runs, requests } = prompt;
    const [winner, second] = record.all('answer', id).filter(decides);
    if (second) breach('the first decision wins', `${winner.id} and ${second.id} were both recorded.`);
    for (const run of runs) {
      if (!isApproved(prompt, run))
        breach('only what was approved runs', `${run.id} ran with ${JSON.stringify(run.input)}.`);
    }
    for (const request of requests) {
      const { status, input, value } = request.result;
      const told = `${request.id} was told "${status}"`;
      if (winner && !fitsDecision(request, winner))
        breach('no decision is lost', `${told}, though ${winner.id} was recorded.`);
      if (status === 'approved' && !isApproved(prompt, { input, rule: request.rule }))
        breach('only what was approved runs', `${told} for ${JSON.stringify(input)}.`);
      if (NOTHING_RAN.has(status) && runs.length > 0)
        breach('an outcome is true', `${told}, and ${runs[0].id} ran.`);
      if (value !== undefined && !runs.some(({ result }) => result?.value === value))
        breach('an outcome is true', `${told}, with a value that no run gave.`);
    }
  }

  function run(deed) {
    const prompt = promptFor(deed.prompt, deed.subject);
    const retries = retriesOf(prompt.id);
    const denial = record.all('answer', prompt.id).find((one) => isRecorded(one) && !approves(one));
    if (denial && retries.length === 0)
      breach('only what was approved runs', `${deed.id} ran after ${denial.id}.`);
    const runs = record.all('run', deed.subject);
    if (runs.length > 1 + retries.length)
      breach('no call runs twice', `${deed.subject} ran ${runs.length} times, on ${retries.length} retries.`);
    const rival = record.live('run').find((other) => other !== deed && other.subject === deed.subject);
    // From another host, a human has only their own word for it that the runner has ended.
    if (rival && new Set([deed, rival, ...retries].map((one) => record.hostOf(one))).size === 1)
      breach('no call runs twice', `${deed.id} began while ${rival.id} was running.`);
    prompt.runs.push(deed);
    judge(prompt);
  }

  function request(deed) {
    const prompt = promptFor(deed.result.id, deed.subject);
    prompt.requests.push(deed);
    judge(prompt);
  }

  function audit({ began, result }) {
    const stored = new Map(result.prompts.map((prompt) => [prompt.id, prompt]));
    for (const answer of record.all('answer').filter((one) => decides(one) && one.ended < began)) {
      const { state, decidedAt } = stored.get(answer.subject) ?? {};
      const isKept = approves(answer)
        ? state !== 'denied' || mayBeTakenBack(answer.subject)
        : state === 'denied';
      if (!decidedAt || !isKept)
        breach('no decision is lost', `${answer.id} was recorded, and its prompt is ${state}.`);
    }
  }

  return { begins: { run }, ends: { request, audit, answer: ({ subject }) => judge(promptFor(subject)) } };
}

const approves = ({ as }) => as === 'approve';
