import { useState } from 'preact/hooks';
import { pathOf } from '../../../client/connection.js';
import type { MergeResult } from '../../../index.js';
import { counted } from '../../../text/counts.js';
import type { BoardSummary, UnmergedWork } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import type { Notice } from '../action.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { SafeButton } from '../parts/arming.js';
import { Missing } from '../parts/empty.js';
import { More } from '../parts/more.js';
import { Text } from '../parts/text.js';
import { boardHref } from './address.js';
import { Drawer } from './drawer.js';
import { Field, Outcome, type Draft } from './fields.js';
import { TaskLine } from './task-lists.js';
import { useRequest } from './use-request.js';

const TASKS_AT_FIRST = 20;

const OBSTACLES = {
  conflict: 'There is a conflict.',
  dirty: 'Something is in the way.',
  refused: 'It was refused.',
};

interface Preview extends UnmergedWork {
  /** The branch that was typed when it was read. */
  asked?: string;
  /** The board's tasks that are not done. */
  unfinished: number;
}

/** Merges one task, or all that are done. It names the tasks and the branch that it showed, so no others are merged. */
export function MergeDrawer({ board, task }: { board: string; task?: string }) {
  const [typed, setTyped] = useState<string>();
  const asked = typed?.trim() || undefined;
  const { value, refusal } = useLive(
    async (): Promise<Preview> => {
      const [work, { progress }] = await Promise.all([
        read<UnmergedWork>('view/unmerged', { board, task, into: asked }),
        read<BoardSummary>('view/board', { board }),
      ]);
      return { ...work, asked, unfinished: progress.total - progress.done };
    },
    { topics: [topics.column(board, 'done')], inputs: [asked] },
  );
  return (
    <Drawer board={board} name="Merge">
      {value ? (
        <MergeForm
          board={board}
          latest={value}
          isAll={!task}
          isOutdated={value.asked !== asked}
          branch={[typed ?? onlyBranchOf(value) ?? '', setTyped]}
        />
      ) : (
        <Missing refusal={refusal} />
      )}
    </Drawer>
  );
}

/** Repositories that are on different branches each take their own. */
const onlyBranchOf = ({ branches }: UnmergedWork) => (branches.length === 1 ? branches[0] : undefined);

interface MergeFormProps {
  board: string;
  latest: Preview;
  isAll: boolean;
  /** It is for another branch than the one that is typed now. */
  isOutdated: boolean;
  branch: Draft;
}

function MergeForm({ board, latest, isAll, isOutdated, branch }: MergeFormProps) {
  const [shown, setShown] = useState(TASKS_AT_FIRST);
  const { send, isSending, outcome } = useRequest(pathOf('boards', board, 'merge'), outcomeOf);
  // The merge itself shortens the list, which must go on saying what was sent.
  const [sent, setSent] = useState(latest);
  const isMerged = outcome?.isGood === true;
  const preview = isSending || isMerged ? sent : latest;
  const { tasks, branches, beyondLimit, unfinished } = preview;
  const into = preview.asked ?? onlyBranchOf(preview);
  const body = { tasks: tasks.map(({ id }) => id), into };
  const merge = () => {
    setSent(preview);
    void send(body);
  };
  const isOver = isMerged || tasks.length === 0;
  return (
    <>
      <div class="reading fields">
        <h1>{isAll ? 'Merge all that are done' : 'Merge'}</h1>
        <p class="byline">
          {tasks.length > 0
            ? 'A task brings along those that it comes after. Either all are merged, or none.'
            : 'No done task has a branch that is still to be merged.'}
        </p>
        <div>
          {tasks.slice(0, shown).map((one) => (
            <TaskLine key={one.id} board={board} task={one} />
          ))}
          <More list={{ hasMore: tasks.length > shown, showMore: () => setShown(2 * shown) }} of="tasks" />
        </div>
        {beyondLimit > 0 && <p class="faint">Left for another merge: {counted(beyondLimit, 'task')}.</p>}
        {isAll && unfinished > 0 && (
          <p class="faint">Not done yet, so left out: {counted(unfinished, 'task')}.</p>
        )}
        {!isOver && <Field label="Into the branch" isCode placeholder={branches.join(', ')} draft={branch} />}
      </div>
      <footer>
        <Outcome outcome={outcome} />
        <div class="buttons">
          {isOver ? (
            <a class="button" href={boardHref(board)}>
              Back to the board
            </a>
          ) : (
            <SafeButton
              class="primary"
              subject={JSON.stringify(body)}
              isOff={isSending || isOutdated}
              onPress={merge}
            >
              <Text>
                {isSending
                  ? 'Merging…'
                  : `Merge ${counted(tasks.length, 'task')}${into ? ` into ${into}` : ''}`}
              </Text>
            </SafeButton>
          )}
        </div>
      </footer>
    </>
  );
}

function outcomeOf(result: MergeResult): Notice {
  if (result.status !== 'merged')
    return { isGood: false, text: `${OBSTACLES[result.status]} ${result.reason}` };
  const { tasks, missing = [] } = result;
  const branches = [...new Set(tasks.map(({ into }) => into))].join(' and ');
  const lines = [
    `Merged ${counted(tasks.length, 'task')} into ${branches}.`,
    ...tasks.flatMap(({ ahead }) =>
      ahead ? `${ahead} has commits from after its task was done. Those were not merged.` : [],
    ),
  ];
  if (missing.length > 0)
    lines.push(
      `The branch no longer has the commits of ${counted(missing.length, 'task')} merged before. After a rebase or a squash, that is as it should be. After a reset, merge each again.`,
    );
  return { isGood: true, text: lines.join('\n') };
}
