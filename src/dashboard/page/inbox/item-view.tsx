import type { Prompt, Task } from '../../../index.js';
import { argvOf, headingOf, notRunText, ownTitleOf, stuckOf, wordsOfTurn } from '../../../text/describe.js';
import type { ItemDetail } from '../../view/inbox-item.js';
import { boardHref } from '../board/address.js';
import { Comments, Workspace } from '../board/task-parts.js';
import { TaskWork } from '../board/task-work.js';
import { signedIn, useValue } from '../live/store.js';
import { ITEM_BADGES } from '../parts/badge.js';
import { Icon } from '../parts/icon.js';
import { Exact, Prose, Text } from '../parts/text.js';
import { Ago, TimeLeft, When } from '../parts/time.js';
import { hrefOf } from '../route.js';
import { CallView } from './call-view.js';
import { Votes } from './votes.js';

/** Everything that a human decides on. A title is the asker's claim, so what would run always follows it. */
export function ItemView({ detail, isOpen }: { detail: ItemDetail; isOpen: boolean }) {
  const { item, row } = detail;
  const person = useValue(signedIn);
  return (
    <>
      <p class="eyebrow">
        {row && (
          <span class={`badge ${ITEM_BADGES[row.want].tone}`}>
            <Icon name={row.want} />
            {ITEM_BADGES[row.want].label}
          </span>
        )}
        {isOpen && row?.expiresAt && <TimeLeft until={row.expiresAt} />}
        {!person && (
          <span class="links">
            {item.kind === 'task' && (
              <a href={boardHref(item.board, { task: item.id, tab: 'attempts' })}>Attempts and log</a>
            )}
            <a href={hrefOf('actors', item.kind === 'task' ? 'task' : 'prompt', item.id)}>
              Chart and history
            </a>
          </span>
        )}
      </p>
      {item.kind === 'task' ? (
        <TaskItem {...detail} task={item} />
      ) : (
        <PromptItem prompt={item} forTask={detail.forTask} />
      )}
    </>
  );
}

function PromptItem({ prompt, forTask }: { prompt: Prompt } & Pick<ItemDetail, 'forTask'>) {
  const { session, tool, state, reason, input, requestedInput, raisedAt } = prompt;
  const person = useValue(signedIn);
  const stuck = state === 'pending' ? stuckOf(prompt) : undefined;
  const notRun = notRunText(prompt);
  const { heading, rest } = headingOf(prompt);
  const words = wordsOfTurn(prompt);
  const isCommand = argvOf(prompt) && !ownTitleOf(prompt);
  return (
    <>
      <h1 class="paragraphs">{isCommand ? <Exact>{heading}</Exact> : <Text>{heading}</Text>}</h1>
      <p class="byline">
        {forTask && 'The worker on '}
        <b>
          {forTask ? (
            <a href={hrefOf('board', forTask.board, forTask.id)}>
              <Text>{forTask.title}</Text>
            </a>
          ) : (
            <Text>{session}</Text>
          )}
        </b>{' '}
        asked
        {tool !== undefined && (
          <>
            {' to use '}
            <b>
              <Exact>{tool}</Exact>
            </b>
          </>
        )}
        {' · '}
        <Ago at={raisedAt} />
      </p>
      {rest && <Prose class="prose asked">{rest}</Prose>}
      {prompt.approvers && <Votes prompt={prompt} />}
      {state === 'unknown' && (
        <p class="callout red">
          <Text>{`Nobody knows whether this call took effect, so check before you settle it. ${reason ?? ''}`}</Text>
        </p>
      )}
      {notRun && (
        <p class="callout red">
          <Text>{notRun}</Text>
        </p>
      )}
      {stuck && (
        <p class="callout red">
          {stuck.advice} {!person && <a href={hrefOf('actors', stuck.kind, stuck.id)}>See the actor</a>}
        </p>
      )}
      {words ? <Prose class="callout grey">{words}</Prose> : <CallView tool={tool} input={input} />}
      {requestedInput !== undefined && (
        <>
          <h2>That is an edit. The request was</h2>
          <CallView tool={tool} input={requestedInput} />
        </>
      )}
    </>
  );
}

function TaskItem({ task, place, ...work }: ItemDetail & { task: Task }) {
  const { title, board, block, attempts, comments } = task;
  const last = attempts.at(-1);
  return (
    <>
      <h1 class="paragraphs">
        <Text>{title}</Text>
      </h1>
      <p class="byline">
        On the board{' '}
        <b>
          <Text>{board}</Text>
        </b>
        {last && <Text>{` · attempt ${last.number}, by ${last.worker}`}</Text>}
        {block?.by && <Text>{` · blocked by ${block.by}`}</Text>}
        {task.standing?.until && (
          <>
            {' · goes on by itself at '}
            <When at={task.standing.until} />
          </>
        )}
      </p>
      <TaskWork {...work} task={task} />
      <Workspace place={place} />
      <Comments comments={comments} />
    </>
  );
}
