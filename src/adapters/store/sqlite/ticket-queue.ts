import { existsSync, mkdirSync, readdirSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bestEffort } from '../../os/best-effort.js';

const RENEW_EVERY_MS = 50;
/** A ticket that was not renewed for this long belongs to a process that is dead or stopped. */
const ABANDONED_AFTER_MS = 200;
const TICKET_NAME = /^\d{20}-\d+$/;

export interface Ticket {
  /** How many stand before it. Asking also keeps the ticket from being taken for abandoned. */
  ahead(): number;
  leave(): void;
}

/**
 * The line for the write lock: a folder of empty files, named by time of arrival. Without it, a busy writer
 * retakes the lock before any other looks. It is advisory, so a fault here costs fairness and nothing else.
 */
export class TicketQueue {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  hasWaiters(): boolean {
    // A lone writer has no folder, and the error from reading it would cost more than this look.
    return existsSync(this.#folder) && this.#tickets().some((name) => this.#keepIfLive(name));
  }

  join(): Ticket {
    // This clock is shared by the processes of a host, and never steps.
    const name = `${String(process.hrtime.bigint()).padStart(20, '0')}-${process.pid}`;
    const path = join(this.#folder, name);
    let renewedAt = 0;
    // Writing also restores a ticket that was removed during a stall, at its old place in the line.
    const renew = () => {
      renewedAt = performance.now();
      bestEffort(() => writeFileSync(path, '', { mode: 0o600 }));
    };

    bestEffort(() => mkdirSync(this.#folder, { mode: 0o700 }));
    renew();
    return {
      ahead: () => {
        if (performance.now() - renewedAt >= RENEW_EVERY_MS) renew();
        const older = this.#tickets().filter((other) => other < name);
        return older.some((other) => this.#keepIfLive(other)) ? older.length : 0;
      },
      leave: () => bestEffort(() => unlinkSync(path)),
    };
  }

  #tickets(): string[] {
    return bestEffort(() => readdirSync(this.#folder))?.filter((name) => TICKET_NAME.test(name)) ?? [];
  }

  #keepIfLive(name: string): boolean {
    const path = join(this.#folder, name);
    const renewedAt = bestEffort(() => statSync(path).mtimeMs);
    if (renewedAt === undefined) return false;
    // Either way round: after the clock steps back, a dead ticket lies in the future.
    if (Math.abs(Date.now() - renewedAt) < ABANDONED_AFTER_MS) return true;
    bestEffort(() => unlinkSync(path));
    return false;
  }
}
