import { Hono, type Context } from 'hono';
import * as z from 'zod';
import { jobOutput, logPart, STREAMS } from '../../dashboard/view/job-output.js';
import { PAGE_SIZE, type Page } from '../../dashboard/view/page.js';
import {
  cardOf,
  changesOf,
  summaryOf,
  taskDetail,
  type ListedTask,
} from '../../dashboard/view/task-views.js';
import type { Task } from '../../index.js';
import { Board, Handraise, parsePlan, taskRequest, TASK_STATES } from '../../internal.js';
import { found } from '../api-error.js';
import { checkedBody, checkedQuery, durationField } from '../request.js';

const CARDS = 25;
/** Of a task's attempts, notes, parents and children, which share one screen. */
const LINES = 10;

const board = z.string();
const id = z.string();
const index = z.coerce.number().int().nonnegative();

const newTask = z.strictObject({ board, task: taskRequest.extend({ timeLimit: durationField }) });
const newPlan = z.strictObject({ board, text: z.string() });

/** What the page reads of boards and tasks, and how it adds to them. */
export function boardViewRoutes(hr: Handraise): Hono {
  return new Hono().route('/', boardRoutes(hr)).route('/', taskRoutes(hr)).route('/', planningRoutes(hr));
}

function boardRoutes(hr: Handraise): Hono {
  const boardOf = (c: Context) => hr.board(checkedQuery(c, { board }).board);
  return new Hono()
    .get('/boards', async (c) => c.json((await hr.boards()).map(({ name }) => name)))
    .get('/board', async (c) => c.json(await summaryOf(boardOf(c))))
    .get('/usage', async (c) => c.json((await boardOf(c).usage()) ?? {}))
    .get('/unattended', async (c) => c.json(await (await Board.adminOf(boardOf(c))).unattended()))
    .get('/column', async (c) => {
      const query = checkedQuery(c, { board, state: z.enum(TASK_STATES), cursor: z.string().optional() });
      const finder = await Handraise.finderOf(hr);
      const { items, next } = await finder.column(query.board, query.state, {
        cursor: query.cursor,
        limit: CARDS,
      });
      return c.json({ items: items.map(cardOf), next });
    })
    .get('/unmerged', async (c) => {
      const query = checkedQuery(c, { board, task: id.optional(), into: z.string().optional() });
      return c.json(await (await Board.adminOf(hr.board(query.board))).unmerged(query));
    });
}

function taskRoutes(hr: Handraise): Hono {
  const taskOf = async (query: { board: string; id: string }) =>
    found(await hr.board(query.board).get(query.id), `task ${query.id} on this board`);
  const listOf =
    <T>(list: (task: Task) => T[]) =>
    async (c: Context) => {
      const query = checkedQuery(c, { board, id, cursor: index.optional() });
      return c.json(latestOf(list(await taskOf(query)), query.cursor));
    };
  return new Hono()
    .get('/task', async (c) => c.json(await taskDetail(hr, await taskOf(checkedQuery(c, { board, id })))))
    .get('/changes', async (c) => {
      const task = await taskOf(checkedQuery(c, { board, id }));
      return c.json(await changesOf(hr.board(task.board), task));
    })
    .get(
      '/attempts',
      listOf(({ attempts }) => attempts),
    )
    .get(
      '/notes',
      listOf(({ comments }) => comments),
    )
    .get('/relatives', async (c) => {
      const query = checkedQuery(c, {
        board,
        id,
        side: z.enum(['parents', 'children']),
        cursor: index.default(0),
      });
      const admin = await Board.adminOf(hr.board(query.board));
      const { tasks, next } = await admin.relatives(query.id, query.side, {
        start: query.cursor,
        limit: LINES,
      });
      return c.json({ items: tasks, next: next?.toString() });
    })
    .get('/output', async (c) => {
      const query = checkedQuery(c, { board, job: id });
      return c.json(await jobOutput(hr.board(query.board), query.job));
    })
    .get('/log', async (c) => {
      const query = checkedQuery(c, { board, job: id, stream: z.enum(STREAMS), end: index });
      return c.json(await logPart(hr.board(query.board).jobLogs(query.job)[query.stream], query.end));
    });
}

/** Unlike the documented route, these take a worktree or a folder, though only one that is already known. */
function planningRoutes(hr: Handraise): Hono {
  const adminOf = (name: string) => Board.adminOf(hr.board(name));
  return new Hono()
    .get('/places', async (c) => c.json(await (await adminOf(checkedQuery(c, { board }).board)).places()))
    .get('/latest-tasks', async (c) => {
      const state = TASK_STATES.filter((name) => name !== 'cancelled' && name !== 'archived');
      const tasks = await hr
        .board(checkedQuery(c, { board }).board)
        .list({ state, newestFirst: true, limit: PAGE_SIZE });
      return c.json(
        tasks.map((task): ListedTask => ({
          id: task.id,
          key: task.key,
          title: task.title,
          state: task.state,
        })),
      );
    })
    .post('/task', async (c) => {
      const { board: name, task } = await checkedBody(c, newTask);
      const earlier = task.key === undefined ? undefined : await hr.board(name).get(task.key);
      const added = await (await adminOf(name)).add(task);
      return c.json({ id: added.id, title: added.title, isNew: added.id !== earlier?.id });
    })
    .post('/plan', async (c) => {
      const { board: name, text } = await checkedBody(c, newPlan);
      const { ids, added } = await (await adminOf(name)).load(await parsePlan(text));
      return c.json({ added, known: Object.keys(ids).length - added });
    });
}

/** Latest first, of a list that grows at its end. */
function latestOf<T>(all: T[], end = all.length): Page<T> {
  const start = Math.max(0, end - LINES);
  return { items: all.slice(start, end).toReversed(), next: start > 0 ? String(start) : undefined };
}
