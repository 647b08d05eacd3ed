/**
 * The port for a floor that is shared with programs outside the store, such as voicemode's lock file.
 * One instance serves one conch in one process. Other processes on the same store have their own, and what
 * any of them has shown counts as ours.
 *
 * Every method is quick, never blocks, and may be called twenty times a second with nothing changed. Only a
 * fault of the disk throws.
 */
export interface OutsideFloor {
  /** For the journal and the status. */
  readonly name: string;
  /** With these variables, an outside program that our holder starts does not wait for that very holder. */
  readonly holderEnvironment: Readonly<Record<string, string>>;

  /** Who outside this conch has the floor, or has been promised it next. It changes nothing. */
  outsider(): Outsider | undefined;

  /** Takes the floor for a turn, unless the turn has it. If it cannot, it keeps a place in the outsiders' line. */
  take(presence: Presence): boolean;

  /**
   * Keeps the outside up to date with a turn that has the floor. Returns false if it no longer has: an outsider
   * has taken it down or taken over, or another of our processes has retracted it. Only `take` gets it back.
   */
  show(presence: Presence): boolean;

  /** Call it when this process has no part in the turn. It leaves the line, and our other processes show the turn. */
  stepAside(): void;

  /** Takes down whatever any of our processes showed for a turn up to this one, and lets the next outsider in. */
  retract(lastEndedTurn: number): void;
}

/** One of our turns, as outsiders should see it. */
export type Presence = { turn: number; session: string } & (
  | { state: 'active' }
  | { state: 'held' | 'awaitingHuman'; until: number }
);

export interface Outsider {
  state: 'granted' | 'active' | 'held' | 'awaitingHuman';
  /** Its session, or else its agent's name. It is text from another program. */
  session: string;
  pid?: number;
  since?: number;
  until?: number;
}
