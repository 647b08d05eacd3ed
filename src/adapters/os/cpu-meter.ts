/** CPU time comes in steps of 10 ms, so a shorter stretch gives no useful rate. */
const SHORTEST_STRETCH_MS = 100;

export interface ProcessTimes {
  pid: number;
  parent: number;
  ownMs: number;
  /** Of the children that it has collected, and theirs. */
  childrenMs: number;
}

/**
 * Adds up the CPU time of processes that come and go. A plain sum would fall whenever one ends whose parent is not
 * among them, so this adds only what is new since the last reading.
 */
export class CpuMeter {
  #last = new Map<number, ProcessTimes>();
  #cpuMs = 0;
  #cpuPercent = 0;
  #stretch: { since: number; cpuMs: number } | undefined;

  /** Those of the last reading. */
  get pids(): Iterable<number> {
    return this.#last.keys();
  }

  /** The first rate is taken over `ageMs`, for which the processes have run. */
  read(times: readonly ProcessTimes[], ageMs: number): { cpuMs: number; cpuPercent: number } {
    const present = new Map(times.map((one) => [one.pid, one]));
    const counted = this.#countedOfEnded(present);
    for (const { pid, ownMs, childrenMs } of times) {
      const last = this.#last.get(pid);
      this.#cpuMs += Math.max(0, ownMs - (last?.ownMs ?? 0));
      this.#cpuMs += Math.max(0, childrenMs - (last?.childrenMs ?? 0) - (counted.get(pid) ?? 0));
    }
    this.#last = present;

    const now = performance.now();
    const { since, cpuMs } = (this.#stretch ??= { since: now - ageMs, cpuMs: 0 });
    if (now - since >= SHORTEST_STRETCH_MS) {
      this.#cpuPercent = (100 * (this.#cpuMs - cpuMs)) / (now - since);
      this.#stretch = { since: now, cpuMs: this.#cpuMs };
    }
    return { cpuMs: this.#cpuMs, cpuPercent: this.#cpuPercent };
  }

  /** For each process, how much of what it has gained from ended descendants was counted while they lived. */
  #countedOfEnded(present: Map<number, ProcessTimes>): Map<number, number> {
    const counted = new Map<number, number>();
    for (const ended of this.#last.values()) {
      if (present.has(ended.pid)) continue;
      const ancestors = new Set([ended.parent]);
      // A set's iterator also visits what is added on the way.
      for (const pid of ancestors) {
        const parent = this.#last.get(pid)?.parent;
        if (present.has(pid)) counted.set(pid, (counted.get(pid) ?? 0) + ended.ownMs + ended.childrenMs);
        else if (parent !== undefined) ancestors.add(parent);
      }
    }
    return counted;
  }
}
