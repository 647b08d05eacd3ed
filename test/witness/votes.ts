const APPROVERS = new Set(['fay', 'gus', 'lee']);

const personOf = ({ voter }) => voter.toLowerCase();

/** It was taken, or its sender never heard that it was not. */
const mayCount = ({ result }) => !result || ['counted', 'recorded'].includes(result.status);

/** The promises of approvers. A run with `needsVotes` is made by an asker that wanted two from finance, for sam. */
export function judgeVotes({ record, terms, breach }) {
  function run({ id, prompt, subject: call, input, needsVotes }) {
    if (!needsVotes) return;
    const approvals = record.all('answer', prompt).filter(({ as }) => as === 'approve');
    // Approvers who came too late for the first try approve the next by allowing it.
    const retries = record.all('settle', prompt).filter(({ as }) => as === 'retry');
    const votes = [...approvals, ...retries].filter(mayCount);

    const [firstRequest] = record.all('request', call);
    const mayHaveEscalated = record.msSince(firstRequest) >= terms.escalationMs;
    const isApprover = (vote) =>
      APPROVERS.has(personOf(vote)) && (personOf(vote) !== 'lee' || mayHaveEscalated);
    const isForInput = ({ as, edit, saw }) =>
      as === 'retry' || JSON.stringify(edit ?? saw) === JSON.stringify(input);
    const areTwo = (some) => new Set(some.map(personOf)).size >= 2;

    const how = `${id} ran with ${JSON.stringify(input)}, after the votes ${votes.map((vote) => vote.id).join(', ')}.`;
    if (!areTwo(votes)) breach('a person counts once', how);
    else if (!areTwo(votes.filter(isApprover))) breach('only approvers answer', how);
    else if (!areTwo(votes.filter(isApprover).filter(isForInput))) breach('a vote is for one input', how);
  }

  return { begins: { run }, ends: {} };
}
