export interface PlanSource {
  value: unknown;
  /** Where the key at this path was written, to begin a message with. */
  locate(path: PropertyKey[]): string;
}

/** The port for plan files. Rejects with `invalid_plan`. */
export type ReadPlanFile = (path: string) => Promise<PlanSource>;

/** The port for exports on disk. Its own faults are `invalid_export`. */
export interface ExportFiles {
  read(path: string): AsyncIterable<Uint8Array>;
  /** The file is private, and appears only once it is whole. It replaces only a file that begins with `prefix`. */
  write(path: string, text: AsyncIterable<string>, prefix: string): Promise<void>;
}
