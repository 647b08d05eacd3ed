import { apiUrl, channels, tokenFile } from './channels.js';
import type { Rule } from './policy/rule.js';
import { budget, commandLine, count, duration, flag, flagOrConchName, paths, separator } from './setting.js';
import type { Worker } from './worker.js';

/** Every key of the config's sections, once. The schema, the defaults and both types come from this. */
export const settings = {
  prompts: {
    /** How long a prompt waits for an answer, unless its request says otherwise. Default `'5m'`. */
    expiresIn: duration('5m'),
    /** How long a guarded call's approval stays good while nobody uses it. Default `'24h'`. */
    lapsesIn: duration('24h'),
    /** How long it may wait before the call comes back to the inbox, as approved and not run. Default `'15m'`. */
    notRunAfter: duration('15m'),
    /** How long a running call may go without a sign of life from its runner. Default `'90s'`. */
    lease: duration('90s'),
    /** How many more iterations an approval at an iteration limit adds. Default 10. */
    extendBy: count(10),
    /** With `'/'`, the session `acme/coder` is the tenant acme's, and no grant crosses between tenants. Default none. */
    tenantSeparator: separator(),
    /** Whether approvers must be among the store's people, if it has any. Default `true`. */
    checkApprovers: flag(true),
  },
  conch: {
    /** How long an acquire waits in line, unless it says otherwise. Default `'5m'`. */
    wait: duration('5m'),
    /** How long a grant waits to be claimed. Default `'30s'`. */
    grant: duration('30s'),
    /** How long an active turn lasts without a sign of life from its holder. Default `'5m'`. */
    lease: duration('5m'),
    /** The same, for a holder whose process cannot be probed. Default `'90s'`. */
    remoteLease: duration('90s'),
    /** How long a hold keeps the floor. Default `'10s'`. */
    hold: duration('10s'),
    /** How long a turn may go on once someone else waits. Default `'5m'`. */
    longestTurn: duration('5m'),
    /** How long a human is awaited, unless the mark says otherwise. Default `'5m'`. */
    awaiting: duration('5m'),
    /** Ties a conch to voicemode's lock file: `true` for the default one, or a name. Default `false`. */
    voicemode: flagOrConchName(false),
  },
  jobs: {
    /** How many jobs a pool runs at once, unless it says otherwise. Default 4. */
    concurrency: count(4),
    /** How many more may wait in a pool's queue. Default 1000. */
    queue: count(1000),
    /** How long a job has to stop before it is killed. Default `'5s'`. */
    grace: duration('5s'),
    /** How long a job is kept for a supervisor that cannot be probed, with no word from it. Default `'90s'`. */
    lease: duration('90s'),
    /** How many MiB a command's stdout, or its stderr, may grow to before its beginning is dropped. Default 64. */
    logMiB: count(64),
  },
  board: {
    /** How many workers may run on a board. Default 4. */
    concurrency: count(4),
    /** How long a caller's own claim lasts without a heartbeat. Default `'15m'`. */
    lease: duration('15m'),
    /** A worker with no heartbeat, output or CPU use for this long is ended. Default `'60m'`. */
    wedgedAfter: duration('60m'),
    /** How long a worker has to exit once it has reported. Default `'30s'`. */
    windDown: duration('30s'),
    /** How many failures trip the breaker. Default 2. */
    failures: count(2),
    /** How many exits without a report trip it, under `onExit: 'fail'`. Default 3. */
    violations: count(3),
    /** How many rate limits are waited out before it trips. Default 12. */
    rateLimits: budget(12),
    /** How long a task waits after a rate limit. Default `'5m'`. */
    rateLimitWait: duration('5m'),
    /** How many times a tripped breaker recovers by itself. Default 2. */
    recoveries: budget(2, { value: 12, why: 'the cool-down doubles each time' }),
    /** The wait before the first recovery. It doubles for each further one. Default `'5m'`. */
    coolDown: duration('5m'),
    /** Counts an attempt that is lost on another host as a failure, rather than block for a human. Default `false`. */
    reclaim: flag(false),
    /** Ignored files that a new worktree gets from its repository, as globs such as `.env*`. Default none. */
    copy: paths(),
    /** A command that readies a new worktree, such as `npm ci`. Text is a line for `sh`. Default none. */
    setup: commandLine(),
    /** A command that a worker's finished work must pass, unless the task has its own. Default none. */
    check: commandLine(),
    /** Sends finished work to a human even if its worker says `complete`. Default `false`. */
    review: flag(false),
    /** How long one git command, hook, `setup` or `check` may run. Default `'60m'`. */
    stepTimeLimit: duration('60m'),
  },
  actors: {
    /** How many invoked promises and guarded functions this process runs at once. Default 100. */
    concurrency: count(100),
    /** How many times the process of an activity may die before the activity fails. Default 5. */
    tries: count(5),
    /** How long an activity is kept for a process that cannot be probed, with no word from it. Default `'30s'`. */
    lease: duration('30s'),
  },
  slack: {
    /** The channels that get the inbox. Default none. */
    channels: channels('slack'),
    /** Read unless `HANDRAISE_SLACK_BOT_TOKEN` is set. Default `slack-bot.token`, in the home. */
    botTokenFile: tokenFile('slack-bot.token'),
    /** Read unless `HANDRAISE_SLACK_APP_TOKEN` is set. Default `slack-app.token`, in the home. */
    appTokenFile: tokenFile('slack-app.token'),
    /** Another address for the Web API, such as GovSlack's. */
    apiUrl: apiUrl(),
  },
  telegram: {
    /** The chats that get the inbox. Default none. */
    channels: channels('telegram'),
    /** Read unless `HANDRAISE_TELEGRAM_BOT_TOKEN` is set. Default `telegram-bot.token`, in the home. */
    botTokenFile: tokenFile('telegram-bot.token'),
    /** The address of a Bot API server of your own. */
    apiUrl: apiUrl(),
  },
};

/** A section as a user writes it. */
type Written<Section> = { [Key in keyof Section]?: Section[Key] extends { written?: infer T } ? T : never };

/** What `open({ config })` takes. It has the same keys as `config.yaml`, and its settings win. */
export interface ConfigInput {
  /** Joined with the file's rules, so a program cannot drop a deny that the human wrote. */
  rules?: readonly Rule[];
  prompts?: Written<typeof settings.prompts>;
  conch?: Written<typeof settings.conch>;
  jobs?: Written<typeof settings.jobs>;
  board?: Written<typeof settings.board>;
  actors?: Written<typeof settings.actors>;
  slack?: Written<typeof settings.slack>;
  telegram?: Written<typeof settings.telegram>;
  /** For each assignee, a coding agent such as `{ agent: 'claude' }`, or a command. `default` serves tasks that have none. */
  workers?: Record<string, Worker>;
  /** A command that gets each new inbox item as JSON on stdin, while `hr.notify()` runs. */
  notify?: readonly string[];
}
