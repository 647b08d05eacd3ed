import { useState } from 'preact/hooks';
import { pathOf } from '../../../client/connection.js';
import type { MergeResult } from '../../../index.js';
import { tasksInWords } from '../../../text/describe-task.js';
import type { BoardSummary, UnmergedWork } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { SafeButton } from '../parts/arming.js';
import { Missing } from '../parts/empty.js';
import { More } from '../parts/more.js';
import { Text } from '../parts/text.js';
import { boardHref } from './address.js';
import { Drawer } from './drawer.js';
import { Field, Outcome } from './fields.js';
import { TaskLine } from './task-lists.js';
import { useRequest } from './use-request.js';

const TASKS_AT_FIRST = 20;

const OBSTACLES = {
  conflict: 'There is a conflict.',
  dirty: 'Something is in the way.',
  refused: 'It was refused.',
};

/** Merges one task, or all that are done. It names the tasks and the branch that it showed, so no others are merged. */
export function MergeDrawer({ board, task }: { board: string; task?: string }) {
  const { value, refusal } = useLive(
    () =>
      Promise.all([
        read<UnmergedWork>('view/unmerged', { board, id: task }),
        read<BoardSummary>('view/board', { board }),
      ]),
    { topics: [topics.column(board, 'done')] },
  );
  return (
    <Drawer board={board} name="Merge">
      {value ? (
        <MergeForm board={board} work={value[0]} summary={value[1]} isAll={!task} />
      ) : (
        <Missing refusal={refusal} />
      )}
    </Drawer>
  );
}

interface MergeFormProps {
  board: string;
  work: UnmergedWork;
  summary: BoardSummary;
  isAll: boolean;
}

function MergeForm({ board, work: { tasks, branches }, summary: { progress }, isAll }: MergeFormProps) {
  const [typed, setTyped] = useState<string>();
  const [shown, setShown] = useState(TASKS_AT_FIRST);
  const [last, setLast] = useState<{ result: MergeResult; subject: string }>();
  const request = useRequest<MergeResult>(pathOf('boards', board, 'merge'));
  // Repositories that are on different branches each take their own.
  const checkedOut = branches.length === 1 ? branches[0] : undefined;
  const into = typed?.trim() || checkedOut;
  const body = { tasks: tasks.map(({ id }) => id), into };
  const subject = JSON.stringify(body);
  const merge = async () => {
    setLast(undefined);
    const result = await request.send(body);
    setLast(result && { result, subject });
  };
  const isOver = tasks.length === 0 || (last?.result.status === 'merged' && last.subject === subject);
  const unfinished = isAll ? progress.total - progress.done : 0;
  return (
    <>
      <div class="reading fields">
        <h1>{isAll ? 'Merge all that are done' : 'Merge'}</h1>
        <p class="byline">
          {tasks.length > 0
            ? 'The done tasks that these come after go in first. Either all are merged, or none.'
            : 'No done task has a branch that is still to be merged.'}
        </p>
        <div>
          {tasks.slice(0, shown).map((one) => (
            <TaskLine key={one.id} board={board} task={one} />
          ))}
          <More list={{ hasMore: tasks.length > shown, showMore: () => setShown(2 * shown) }} of="tasks" />
        </div>
        {unfinished > 0 && <p class="faint">Not done yet, so left out: {tasksInWords(unfinished)}.</p>}
        {tasks.length > 0 && (
          <Field
            label="Into the branch"
            isCode
            placeholder={branches.join(', ')}
            draft={[typed ?? checkedOut ?? '', setTyped]}
          />
        )}
      </div>
      <footer>
        <Outcome problem={request.problem} {...(last && outcomeOf(last.result))} />
        <div class="buttons">
          {isOver ? (
            <a class="button" href={boardHref(board)}>
              Back to the board
            </a>
          ) : (
            <SafeButton
              class="primary"
              subject={subject}
              isOff={request.isSending}
              onPress={() => void merge()}
            >
              <Text>
                {request.isSending
                  ? 'Merging…'
                  : `Merge ${tasksInWords(tasks.length)}${into ? ` into ${into}` : ''}`}
              </Text>
            </SafeButton>
          )}
        </div>
      </footer>
    </>
  );
}

function outcomeOf(result: MergeResult): { problem: string } | { success: string } {
  if (result.status !== 'merged') return { problem: `${OBSTACLES[result.status]} ${result.reason}` };
  const { tasks, missing = [] } = result;
  const branches = [...new Set(tasks.map(({ into }) => into))].join(' and ');
  const lines = [
    `Merged ${tasksInWords(tasks.length)} into ${branches}.`,
    ...tasks.flatMap(({ ahead }) =>
      ahead ? `${ahead} has commits from after its task was done. Those were not merged.` : [],
    ),
  ];
  if (missing.length > 0)
    lines.push(
      `The branch no longer has the commits of ${tasksInWords(missing.length)} merged before. After a rebase or a squash, that is as it should be. After a reset, merge each again.`,
    );
  return { success: lines.join('\n') };
}
