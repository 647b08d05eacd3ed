import type { RenderableProps } from 'preact';
import { loadedText } from '../../../text/describe-task.js';
import type { Notice } from '../action.js';
import { useDraft } from '../parts/drafts.js';
import { Text } from '../parts/text.js';
import { setQuery } from '../route.js';
import { Drawer } from './drawer.js';
import { Field, PanelForm } from './fields.js';
import { TaskForm } from './task-form.js';
import { useRequest } from './use-request.js';

/** With its escapes, that still fits the body of a request. */
const MOST_PLAN_MIB = 4;

const EXAMPLE = `tasks:
  - key: schema
    title: Add the orders table
    workspace: worktree
  - title: Serve /orders
    after: [schema]
    workspace: worktree`;

export function AddDrawer({ board, what }: { board: string; what: 'task' | 'plan' }) {
  const heading = (
    <>
      <h1>Add tasks</h1>
      <p class="byline">
        To the board{' '}
        <b>
          <Text>{board}</Text>
        </b>
      </p>
      <div class="tabs" role="group" aria-label="What to add">
        <button aria-pressed={what === 'task'} onClick={() => setQuery({ add: 'task' })}>
          One task
        </button>
        <button aria-pressed={what === 'plan'} onClick={() => setQuery({ add: 'plan' })}>
          A plan
        </button>
      </div>
    </>
  );
  const Form = what === 'task' ? TaskForm : PlanForm;
  return (
    <Drawer board={board} name="Add tasks">
      <Form board={board}>{heading}</Form>
    </Drawer>
  );
}

function PlanForm({ board, children }: RenderableProps<{ board: string }>) {
  const [text, setText] = useDraft(`plan/${board}`);
  const { send, isSending, outcome, setOutcome } = useRequest('view/plan', outcomeOfPlan);
  const open = async (picker: HTMLInputElement) => {
    const [file] = picker.files ?? [];
    // Or the same file, once it is mended, could not be chosen again.
    picker.value = '';
    if (!file) return;
    const opened = await textOf(file);
    setOutcome(typeof opened === 'string' ? undefined : { isGood: false, text: opened.problem });
    if (typeof opened === 'string') setText(opened);
  };
  const load = async () => {
    if (await send({ board, text })) setText('');
  };
  return (
    <PanelForm submit="Load the plan" isSending={isSending} onSubmit={() => void load()} outcome={outcome}>
      {children}
      <Field
        label="The plan, as YAML or JSON"
        type="lines"
        isCode
        required
        placeholder={EXAMPLE}
        draft={[text, setText]}
      />
      <label>
        Or take it from a file
        <input
          type="file"
          accept=".yaml,.yml,.json"
          onChange={({ currentTarget }) => void open(currentTarget)}
        />
      </label>
      <p class="faint">
        It loads whole or not at all. Paths start from the folder that the server was started in.
      </p>
    </PanelForm>
  );
}

const outcomeOfPlan = (counts: { added: number; known: number }): Notice => ({
  isGood: true,
  text: loadedText(counts),
});

async function textOf(file: File): Promise<string | { problem: string }> {
  if (file.size > MOST_PLAN_MIB * 2 ** 20)
    return { problem: `The limit here is ${MOST_PLAN_MIB} MiB. "handraise task load" takes more.` };
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    return { problem: `${file.name} cannot be read as UTF-8. Save it as that, and choose it again.` };
  }
}
