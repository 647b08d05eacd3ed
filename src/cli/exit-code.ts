export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  denied: 77,
  timedOut: 124,
  unknown: 125,
  cancelled: 130,
} as const;

/** The first failure stands, whatever ends well after it. */
export function setExitCode(code: number): void {
  process.exitCode ||= code;
}
