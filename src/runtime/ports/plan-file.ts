export interface PlanSource {
  value: unknown;
  /** Where the key at this path was written, to begin a message with. */
  locate(path: PropertyKey[]): string;
}

/** The port for plan files. Rejects with `invalid_plan`. */
export type ReadPlanFile = (path: string) => Promise<PlanSource>;
