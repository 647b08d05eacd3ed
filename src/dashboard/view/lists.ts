/** In one column of the board, or one list of actors. */
export const MOST_LISTED = 500;

/** The latest entries of an actor's history that the page shows. */
export const MOST_HISTORY = 200;

export interface ActorSummary {
  id: string;
  state: string;
  session?: string;
}
