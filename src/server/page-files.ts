/**
 * The text of each of the page's files, by name. The build fills this in (`scripts/page-files.js`). They are code,
 * and no folder, because code is all that a user's bundler takes along.
 */
export const pageFiles: Record<string, string> = {};
