import * as z from 'zod';
import { formatDollars, formatTokens } from '../../base/format-usage.js';
import type { Usage } from '../../machines/task/usage.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { nameOfTask, type StoredTask } from './task-kind.js';
import { tasksWithUsage, usageOfTasks } from './usage.js';

export interface BudgetLimits {
  costUsd?: number;
  /** Input and output together. */
  tokens?: number;
}

/** @internal */
export const budgetOption = z
  .strictObject({ costUsd: z.number().positive().optional(), tokens: z.int().positive().optional() })
  .refine(({ costUsd, tokens }) => (costUsd ?? tokens) !== undefined, 'must have `costUsd` or `tokens`');

const UNITS = [
  ['costUsd', formatDollars],
  ['tokens', formatTokens],
] as const;

function amountsOf({ inputTokens, outputTokens, costUsd }: Usage = {}): BudgetLimits {
  const hasTokens = (inputTokens ?? outputTokens) !== undefined;
  return { costUsd, tokens: hasTokens ? (inputTokens ?? 0) + (outputTokens ?? 0) : undefined };
}

/** @internal What one dispatcher may let a board use. It goes by the store, so a restart does not refill it. */
export class Budget {
  readonly #board: string;
  readonly #limits: BudgetLimits;
  readonly #jobs = new Set<string>();

  constructor(board: string, limits: BudgetLimits) {
    this.#board = board;
    this.#limits = limits;
  }

  /** The job is of a worker that this dispatcher starts. */
  expectUsageFrom(job: string): void {
    this.#jobs.add(job);
  }

  /** Nothing while it allows another claim. */
  async whySpent(reader: ActorReader): Promise<string | undefined> {
    const tasks = await tasksWithUsage(reader, this.#board);
    const amounts = amountsOf(usageOfTasks(tasks));
    for (const [unit, format] of UNITS) {
      const [used = 0, limit = Infinity] = [amounts[unit], this.#limits[unit]];
      if (used >= limit)
        return `The budget of ${format(limit)} is spent: the board has used ${format(used)}. Raise it, or archive the tasks that are not to count.`;
    }
    return tasks.map((task) => this.#whyUnmeasured(task)).find(Boolean);
  }

  /** A worker whose usage the budget cannot count would never spend it. */
  #whyUnmeasured(task: StoredTask): string | undefined {
    const { attempts, claim } = task.snapshot.context;
    for (const { job = '', worker, outcome, usage } of attempts) {
      // Until it has exited, a worker may still report its usage.
      if (!this.#jobs.has(job) || claim?.job?.id === job) continue;
      // Some agents tell their cost only as a turn ends, so one that was cut short shows nothing about them.
      if (outcome !== 'completed' && outcome !== 'review') continue;
      const amounts = amountsOf(usage);
      const isCounted = UNITS.some(
        ([unit]) => this.#limits[unit] !== undefined && amounts[unit] !== undefined,
      );
      if (isCounted) continue;
      const cannotBeKept = `The budget cannot be kept: for ${nameOfTask(task)}, ${worker} reported`;
      if (amounts.tokens) return `${cannotBeKept} tokens and no cost. Give the budget in tokens.`;
      if (amounts.costUsd) return `${cannotBeKept} a cost and no tokens. Give the budget in dollars.`;
      return `${cannotBeKept} no usage. Have it report that, or give no budget.`;
    }
    return undefined;
  }
}
