import * as z from 'zod';
import type { Attempt, AttemptReceipt, Task } from '../../index.js';
import { Board, TASK_STATES, withoutCommands } from '../../internal.js';
import type { Agent } from './agent.js';
import { tool, type Reply, type Tool } from './tool.js';

const PAGE_SIZE = 100;
const NOT_FOUND = {
  status: 'notFound',
  message: 'The board has no such task. list_tasks shows what it has.',
};

const REPORTS = {
  recorded: undefined,
  stale: 'Your claim on this task is over, and nothing was recorded. Stop working on it.',
  blocked: 'Nobody answered one of your prompts, so the task now waits for a human. Stop working on it.',
};

/** The task's state is still `running`, which a model could take for a report that has failed. */
const CHECKED_NEXT = 'End your turn now: your work is then committed and checked.';

const task = z.string().describe("The task's id or key.");
const claimed = z.string().optional().describe('The id or key of your task. You may leave it out.');

export const boardTools = (agent: Agent): Tool[] => [...planningTools(agent), ...workingTools(agent)];

function planningTools({ options }: Agent): Tool[] {
  const { session } = options;
  const board = Board.forAgent(options.board, session);
  return [
    // An assignee picks a program to run and a workspace picks where, so only a human may name them.
    tool('add_task', {
      effect: 'additive',
      description:
        'Add a task to the shared board, for you or another agent to claim. It starts nothing by itself.',
      input: {
        title: z.string(),
        body: z
          .string()
          .optional()
          .describe('All that its worker needs to know. They cannot see this conversation.'),
        key: z
          .string()
          .min(1)
          .optional()
          .describe(
            'Adding again with the same key gives the first task unchanged. Elsewhere, use the id in the reply.',
          ),
        after: z.array(z.string()).optional().describe('The ids of tasks that must be done first.'),
        priority: z.int32().optional().describe('Higher is claimed first. By default 0.'),
      },
      async run({ key, ...request }) {
        // With a bare key, two clients that chose the same one would get each other's task.
        const added = await board.add({ ...request, key: key && `${session}/${key}` });
        return { status: 'recorded', task: briefly(added) };
      },
    }),

    tool('list_tasks', {
      effect: 'readOnly',
      description: `List the board's tasks, oldest first, ${PAGE_SIZE} at a time. If the reply has "next", there are more.`,
      input: {
        state: z
          .enum(TASK_STATES)
          .optional()
          .describe('Only tasks in this state. "ready" ones can be claimed.'),
        after: z.string().optional().describe('The "next" of the page before.'),
      },
      async run(filter) {
        const tasks = await board.list({ ...filter, limit: PAGE_SIZE + 1 });
        const page = tasks.slice(0, PAGE_SIZE).map(briefly);
        return { status: 'found', tasks: page, next: tasks.length > PAGE_SIZE ? page.at(-1)?.id : undefined };
      },
    }),

    tool('show_task', {
      effect: 'readOnly',
      description:
        'Read one task in full: its body, what it waits for, its comments and its earlier attempts.',
      input: { task },
      async run({ task: name }) {
        const found = await board.get(name);
        // What would move it is advice for a human, which a model would take as an order.
        return found ? { status: 'found', task: { ...found, standing: found.standing?.why } } : NOT_FOUND;
      },
    }),

    tool('comment_on_task', {
      effect: 'additive',
      description:
        'Leave a note on any task, for humans and for its next worker. It does not change its state.',
      input: { task, text: z.string() },
      async run({ task: name, text }) {
        const receipt = await board.comment(name, text);
        return receipt.status === 'notFound' ? NOT_FOUND : { ...receipt };
      },
    }),
  ];
}

function workingTools(agent: Agent): Tool[] {
  async function report(
    name: string | undefined,
    send: (attempt: Attempt) => Promise<AttemptReceipt>,
  ): Promise<Reply> {
    const { attempt } = agent;
    if (!attempt || (name !== undefined && name !== attempt.task.id && name !== attempt.task.key))
      return { status: 'stale', message: 'You have no claim on that task, so nothing was recorded.' };
    const { status } = await send(attempt);
    const { state, checking } = (await agent.options.board.get(attempt.task.id)) ?? {};
    return { status, state, message: REPORTS[status] ?? (checking && CHECKED_NEXT) };
  }

  const claiming = [
    tool('claim_task', {
      effect: 'idempotent',
      description:
        'Take the next ready task and get its briefing. You work on one task at a time: until you end it with complete_task, request_review, block_task or fail_task, this gives the same one again.',
      input: {},
      async run() {
        const attempt = await agent.claim();
        if (!attempt) return { status: 'empty', message: 'There is no task for you now.' };
        return {
          status: 'claimed',
          task: briefly(attempt.task),
          briefing: withoutCommands(await attempt.briefing()),
          message: 'Do the work, then call one of complete_task, request_review, block_task and fail_task.',
        };
      },
    }),

    tool('heartbeat_task', {
      effect: 'idempotent',
      description:
        'Say that you are still at work on your task. Call it every few minutes, and stop if it is "stale".',
      input: { task: claimed },
      run: ({ task: name }) => report(name, (attempt) => attempt.heartbeat()),
    }),
  ];

  return [
    // A driven agent has its task for good, and its driver shows that it lives.
    ...(agent.options.isDriven ? [] : claiming),

    tool('complete_task', {
      effect: 'idempotent',
      description:
        'Finish your task, which lets the tasks after it start. Only for work that is really done.',
      input: {
        task: claimed,
        summary: z.string().optional().describe('What you did, for the tasks after it.'),
      },
      run: ({ task: name, summary }) => report(name, (attempt) => attempt.complete({ summary })),
    }),

    tool('request_review', {
      effect: 'idempotent',
      description:
        'Hand your finished task to a human, who will accept it or ask for changes. Your claim ends.',
      input: { task: claimed, summary: z.string().optional().describe('What the human should look at.') },
      run: ({ task: name, summary }) => report(name, (attempt) => attempt.requestReview({ summary })),
    }),

    tool('block_task', {
      effect: 'idempotent',
      description:
        'Stop your task because it needs something that only a human can give. Your claim ends, and only a human can unblock it.',
      input: { task: claimed, reason: z.string().describe('What you need from the human.') },
      run: ({ task: name, reason }) => report(name, (attempt) => attempt.block({ reason })),
    }),

    tool('fail_task', {
      effect: 'idempotent',
      description:
        'Give up this try at your task. It may be tried again, a few times. If no try can work without a human, use block_task.',
      input: { task: claimed, reason: z.string().optional().describe('What went wrong, for the next try.') },
      run: ({ task: name, reason }) => report(name, (attempt) => attempt.fail({ reason })),
    }),
  ];
}

function briefly({ id, key, title, state, priority, assignee, workspace, after }: Task) {
  return { id, key, title, state, priority, assignee, workspace, after };
}
