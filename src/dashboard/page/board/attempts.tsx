import { useState } from 'preact/hooks';
import type { Task } from '../../../index.js';
import { gistOf, gistOfSummary } from '../../../text/describe-task.js';
import { usageInWords } from '../../../text/describe-usage.js';
import { roughly } from '../../../text/local-time.js';
import type { Page } from '../../view/page.js';
import type { TaskDetail } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { usePages } from '../live/use-pages.js';
import { Badge } from '../parts/badge.js';
import { Summary } from '../parts/log.js';
import { More } from '../parts/more.js';
import { Text } from '../parts/text.js';
import { Elapsed } from '../parts/time.js';
import { Output } from './output.js';

type Ended = Task['attempts'][number];

/** The latest first, with the logs of the one that is chosen. */
export function Attempts({ task: { board, id, attempt, usage }, check }: TaskDetail) {
  const list = usePages((cursor) => read<Page<Ended>>('view/attempts', { board, id, cursor }), {
    topics: [topics.actor('task', id)],
  });
  const [chosen, choose] = useState<number>();
  if (!list.items) return null;
  // The two come by different reads, so for a moment an attempt may be in both.
  const ended = list.items.filter(({ number }) => number !== attempt?.number);
  const all = [...(attempt ? [attempt] : []), ...ended];
  const shown = all.find(({ number }) => number === chosen) ?? all[0];
  if (!shown) return <p class="faint">It has had no attempt yet.</p>;
  const checkJob = check?.jobs[shown.number];
  return (
    <>
      {all.map((each) => (
        <button
          key={each.number}
          class="line"
          aria-pressed={each === shown}
          onClick={() => choose(each.number)}
        >
          <span class="number">{each.number}</span>
          <span class="grow gist">
            <Text>
              {'outcome' in each && each.text ? `${each.worker}: ${gistOfAttempt(each)}` : each.worker}
            </Text>
          </span>
          {'endedAt' in each ? (
            <time>{roughly(Date.parse(each.endedAt) - Date.parse(each.startedAt))}</time>
          ) : (
            <Elapsed since={each.startedAt} />
          )}
          <Badge state={'outcome' in each ? each.outcome : 'running'} />
        </button>
      ))}
      <More list={list} of="attempts" />
      {!list.hasMore && (all.at(-1)?.number ?? 1) > 1 && <p class="faint">Earlier attempts are not kept.</p>}
      {usageInWords(usage) && (
        <p class="faint">
          Attempt {shown.number}: {usageInWords(shown.usage) ?? 'usage unknown'}
        </p>
      )}
      {'outcome' in shown && shown.text && <Summary>{shown.text}</Summary>}
      {shown.job ? (
        <Output key={shown.job} board={board} job={shown.job} name="Output" isRunning={shown === attempt} />
      ) : (
        <p class="faint">Attempt {shown.number} has no log, since no dispatcher started it.</p>
      )}
      {checkJob && (
        <Output
          key={checkJob}
          board={board}
          job={checkJob}
          name="Its check"
          isRunning={check.result === 'running' && shown === all[0]}
        />
      )}
    </>
  );
}

/** A failure's text starts with its cause, and a summary may end with what matters. */
const gistOfAttempt = ({ outcome, text = '' }: Ended) =>
  outcome === 'completed' || outcome === 'review' ? gistOfSummary(text) : gistOf(text);
