import * as z from 'zod';
import { durationArgument, parseArgument } from '../../base/arguments.js';
import { durationMs, type Duration } from '../../base/duration.js';
import { isoTime, type IsoTime } from '../../base/format-time.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { Context } from '../context.js';

export interface TickOptions {
  /** How long it may take. By default, until nothing is left to do. */
  budget?: Duration;
}

export interface TickResult {
  /** `busy` means that the budget ran out first. What was running goes on until the runtime closes. */
  status: 'idle' | 'busy';
  /** When to tick again: the next timer, or now if it is `busy`. Absent if only an event could bring more work. */
  dueAt?: IsoTime;
}

const tickOptions = z.strictObject({ budget: durationArgument.optional() });

/** @internal */
export async function tick({ engine, underWay }: Context, options: TickOptions): Promise<TickResult> {
  const { budget } = parseArgument(tickOptions, options, 'options');
  const { clock } = engine;
  const waitLimit = WaitLimit.of(clock, {
    wait: budget === undefined ? budget : durationMs(budget, 'budget'),
  });
  const round = async () => {
    await engine.read();
    underWay.searchAll();
    await underWay.idle();
    return { dueAt: await engine.nextDueAt() };
  };
  for (;;) {
    const { begun } = underWay;
    const next = await waitLimit.race(round);
    if (!next) return { status: 'busy', dueAt: isoTime(clock.now()) };
    const { dueAt } = next;
    // Whatever ran may have made more work due.
    if (underWay.begun === begun && underWay.isIdle && (dueAt ?? Infinity) > clock.now())
      return dueAt === undefined ? { status: 'idle' } : { status: 'idle', dueAt: isoTime(dueAt) };
  }
}
