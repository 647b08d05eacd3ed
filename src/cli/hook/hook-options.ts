export interface HookOptions {
  session?: string | undefined;
  expiresIn?: number | undefined;
  /** Claude Code's timeout for the hook, after which it may run the call unasked. */
  timeout?: number | undefined;
}

/** Seven days, and the minute that `hook install` adds. A timer of over 24 days fires at once, in the host too. */
export const LONGEST_WAIT_MS = 7 * 86_400_000 + 60_000;
