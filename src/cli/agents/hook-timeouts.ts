/** What an agent is told to allow a hook that waits on a human. A timer of more than 24 days fires at once. */
export const WAITING_HOOK_SECONDS = 23 * 86_400;

/** And any other hook, which needs this long only on a machine that is all but stalled. */
export const QUICK_HOOK_SECONDS = 120;
