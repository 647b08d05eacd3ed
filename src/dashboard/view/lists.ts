/** In one column of the board. */
export const MOST_LISTED = 500;
