import type { Task } from '../../../index.js';
import { shortCommit } from '../../../text/describe-diff.js';
import { causeOfBlock } from '../../../text/describe-task.js';
import { usageInWords } from '../../../text/describe-usage.js';
import type { ItemDetail } from '../../view/inbox-item.js';
import { CallView } from '../inbox/call-view.js';
import { Log, Summary } from '../parts/log.js';
import { Exact, Prose, Text } from '../parts/text.js';
import { TaskChanges } from './changes.js';

type WorkProps = Pick<ItemDetail, 'missed' | 'check' | 'diff' | 'diffFault'> & { task: Task };

/** What a decision on a task rests on. The inbox and the task's own view show the same. */
export function TaskWork({ task, missed, check, diff, diffFault }: WorkProps) {
  const { summary, body } = task;
  const cause = causeOfBlock(task);
  return (
    <>
      {cause && <Prose class="callout red">{cause.reason}</Prose>}
      {cause?.output && <Log name="What it printed">{cause.output}</Log>}
      {summary && <Summary>{summary}</Summary>}
      <CheckAndCost task={task} check={check} diff={diff} />
      {missed && (
        <>
          <h2>{missed.kind === 'question' ? 'The question' : 'The call'} that nobody answered</h2>
          <p class="prose">
            <Text>
              {[...new Set([missed.title, missed.tool]), ...(missed.choices ?? [])]
                .filter(Boolean)
                .join(' · ')}
            </Text>
          </p>
          <CallView tool={missed.tool} input={missed.input} />
        </>
      )}
      {body && (
        <>
          <h2>The task</h2>
          <Prose>{body}</Prose>
        </>
      )}
      {diff && <TaskChanges diff={diff} />}
      {diffFault && <Prose class="callout red">{`Its changes cannot be shown. ${diffFault}`}</Prose>}
    </>
  );
}

const CHECK_RESULTS = {
  running: { tone: 'blue', words: 'running' },
  passed: { tone: 'green', words: 'passed' },
  failed: { tone: 'red', words: 'failed' },
  notRun: { tone: 'amber', words: 'not run' },
};

function CheckAndCost({ task: { state, work, usage, attempt, attempts }, check, diff }: WorkProps) {
  const count = attempt?.number ?? attempts.at(-1)?.number ?? 0;
  const cost = usageInWords(usage);
  // To a reviewer, it is news that there was no check.
  if (state !== 'review' && !check && !cost) return null;
  const isOutdated = check?.result === 'passed' && diff && work && diff.commit !== work.commit;
  const result = check?.result && CHECK_RESULTS[isOutdated ? 'notRun' : check.result];
  return (
    <dl class="facts">
      <dt>Check</dt>
      <dd>
        {result && <span class={`badge ${result.tone}`}>{result.words}</span>}{' '}
        {check ? (
          <span class="code">
            <Exact>{check.command}</Exact>
          </span>
        ) : (
          'None is set'
        )}
        {isOutdated && (
          <p class="faint">It passed at {shortCommit(work.commit)}, and the branch has moved since.</p>
        )}
        {check?.result === 'notRun' && (
          <p class="faint">No dispatcher started this attempt, so none could run it.</p>
        )}
      </dd>
      <dt>Cost</dt>
      <dd>
        {cost ?? 'Not reported'}
        {count > 1 && `, over ${count} attempts`}
      </dd>
    </dl>
  );
}
