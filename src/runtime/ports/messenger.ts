/** The port for notifications. It is never called under the write lock. */
export interface Messenger {
  /**
   * Runs the command in the home, with no shell. It rejects with an error fit to show unless the command exits
   * with 0, and only the first line of that is stored. When `signal` aborts, it kills all that it started.
   */
  run(command: readonly string[], stdin: string, signal: AbortSignal): Promise<void>;
  /** Where the dashboard shows this inbox item, if one is being served. It carries no secret, and never rejects. */
  linkTo(id: string): Promise<string | undefined>;
  /** The whole command for these words of handraise, to reach this store from anywhere. It carries no secret. */
  commandFor(words: readonly string[]): string[];
}
