/** The port for exports on disk. Its own faults are `invalid_export`. */
export interface ExportFiles {
  read(path: string): AsyncIterable<Uint8Array>;
  /** The file is private, and gets its name only once it is whole. It replaces only one that begins with `mark`. */
  write(path: string, text: AsyncIterable<string>, mark: string): Promise<void>;
}
