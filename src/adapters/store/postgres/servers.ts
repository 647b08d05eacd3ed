export interface Server {
  /** A name, an address, or the folder of a socket. */
  host: string;
  port: number;
}

export const isSocket = ({ host }: Server): boolean => host.startsWith('/');

/** The servers that a URL names, and what one store's connections have learnt of which is the primary. */
export class Servers {
  readonly #all: readonly Server[];
  #primary: Server | undefined;
  #needsPrimary: boolean;
  #sightings = 0;

  constructor(all: readonly Server[], needsPrimary: boolean) {
    this.#all = all;
    this.#needsPrimary = needsPrimary;
  }

  /** The order in which to try them: the last known primary, and then as they were written. */
  get inOrder(): Server[] {
    const others = this.#all.filter((server) => server !== this.#primary);
    return this.#primary ? [this.#primary, ...others] : others;
  }

  /**
   * A store that has only ever met standbys may read from one, as for an export. Once it has met a primary it
   * may not: a standby lags, so a read could miss a commit that had been acknowledged.
   */
  get needsPrimary(): boolean {
    return this.#needsPrimary;
  }

  /** Rises whenever a connection finds the primary anew, which may mean that another is on a demoted one. */
  get sightings(): number {
    return this.#sightings;
  }

  notePrimary(server: Server): void {
    this.#primary = server;
    this.#needsPrimary = true;
    this.#sightings++;
  }
}
