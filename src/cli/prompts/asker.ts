import type { Command } from 'commander';
import type {
  AskOutcome,
  AskRequest,
  ConchWaiter,
  GuardOutcome,
  Prompt,
  QuestionOutcome,
  Session,
} from '../../index.js';
import { approversText } from '../../text/approvers.js';
import { excerpt, summaryOf, timeLeft } from '../../text/describe.js';
import { reportQueuePosition } from '../conch/wording.js';
import { EXIT } from '../exit.js';
import { pasteableLine, type Invocation } from '../invocation.js';
import { note, printJson } from '../output/print.js';
import { collectText, parseDeadline, parseLimit, parseText, parseWait } from '../parsers.js';
import { ownSession, workerSession } from '../session.js';

export interface AskerOptions {
  session?: string;
  conch?: string;
  key?: string;
  expiresIn?: number;
  wait?: number;
  group?: string;
  approver?: string[];
  count?: number;
  requester?: string;
}

type Outcome = AskOutcome | QuestionOutcome | GuardOutcome;

const EXIT_CODES = {
  approved: EXIT.done,
  answered: EXIT.done,
  succeeded: EXIT.done,
  failed: EXIT.failed,
  denied: EXIT.denied,
  expired: EXIT.timedOut,
  pending: EXIT.timedOut,
  unknown: EXIT.unknown,
  cancelled: EXIT.cancelled,
} satisfies Record<Outcome['status'], number>;

export function addAskerOptions(command: Command): Command {
  return command
    .option(
      '--session <name>',
      'who asks (default: $HANDRAISE_SESSION, or cli, or with --conch a session of its own)',
      parseText,
    )
    .option('--key <key>', 'the same key and request find the same prompt, and its outcome', parseText)
    .option(
      '--expires-in <duration>',
      "how long the human has, as in 90s or 1h30m (default: 5m, or the config's)",
      parseDeadline,
    )
    .option('--conch <name>', 'wait for this conch, and keep others silent until the answer', parseText)
    .option('--wait <duration>', 'leave after this long with 124; the prompt stays', parseWait)
    .option('--group <name>', 'only the people in this group may answer', parseText)
    .option(
      '--approver <name>',
      'only this person may answer, besides any --group; repeat for each',
      collectText,
    )
    .option('--count <number>', 'how many of them must approve (default: 1)', parseLimit)
    .option('--requester <name>', 'who asks for it, and so cannot be one of its approvers', parseText);
}

/** What `ask` and `run` share: the request's options, and what they say on stderr before and after. */
export class Asker {
  readonly session: Session;
  readonly #invocation: Invocation;
  readonly #options: AskerOptions;
  #hasWaited = false;
  #signal: AbortSignal | undefined;
  #stopReporting = () => {};

  constructor(invocation: Invocation, options: AskerOptions) {
    const {
      conch,
      key,
      session = workerSession() ?? (conch === undefined ? 'cli' : ownSession(key)),
    } = options;
    this.session = invocation.hr.session(session);
    this.#invocation = invocation;
    this.#options = options;
  }

  request(signal: AbortSignal): Pick<
    AskRequest,
    'expiresIn' | 'wait' | 'conch' | 'renew' | 'signal' | 'onOpen' | 'approvers' | 'requester'
  > & {
    key: string | null;
  } {
    const { key = null, expiresIn, wait, conch, group, approver: people, count, requester } = this.#options;
    this.#signal = signal;
    if (conch !== undefined) this.#reportQueue(conch);
    // The request itself reports any fault of the store.
    if (group !== undefined) this.#noteIfNoPeople(group).catch(() => {});
    return {
      key,
      expiresIn,
      wait,
      conch,
      approvers: (group ?? people ?? count) === undefined ? undefined : { group, people, count },
      requester,
      renew: true,
      signal,
      onOpen: (prompt) => this.#noteHowToAnswer(prompt),
    };
  }

  /** Reports the outcome, and gives its exit code. */
  report(outcome: Outcome): number {
    const { id, status } = outcome;
    this.#stopReporting();
    // To join a pending prompt and wait for it is no replay, but a call that ran elsewhere always is.
    const ranElsewhere = status === 'succeeded' || status === 'failed' || status === 'unknown';
    if (outcome.replayed && status !== 'pending' && (ranElsewhere || !this.#hasWaited)) {
      note(
        `Replaying the outcome of ${id}, which has the same key${ranElsewhere ? '. Nothing ran this time' : ''}.`,
      );
    }
    const lines = this.#explain(outcome);
    if (lines.length > 0) note(...lines);
    if (this.#invocation.json) printJson(outcome);
    return status === 'pending' && this.#signal?.aborted ? EXIT.cancelled : EXIT_CODES[status];
  }

  /** Such a store refuses no group, since a program may vouch for its members. No command can. */
  async #noteIfNoPeople(group: string): Promise<void> {
    if ((await this.#invocation.hr.people.list()).some(({ agent }) => !agent)) return;
    const line = this.#line('people', 'add', 'NAME', '--group', group);
    note('The store has no people, so no command can approve this yet. Add each of them with:', line);
  }

  #reportQueue(conch: string): void {
    // A keyed prompt may have been queued by an earlier start.
    const isOurs = ({ kind, session, pid }: ConchWaiter) =>
      kind === 'prompt' &&
      session === this.session.name &&
      (pid === process.pid || this.#options.key !== undefined);
    this.#stopReporting = reportQueuePosition(
      this.#invocation.hr,
      conch,
      isOurs,
      () => (this.#hasWaited = true),
    );
  }

  #noteHowToAnswer(prompt: Prompt & { replayed: boolean }): void {
    this.#stopReporting();
    this.#hasWaited = true;
    const { id, kind, choices, replayed } = prompt;
    const answers =
      kind === 'question' ? (choices ?? ['TEXT']).map((text) => replyWords(id, text)) : [['approve', id]];
    const by = prompt.approvers ? ['--by', 'NAME'] : [];
    const how =
      this.#invocation.location.store === ':memory:'
        ? ['No other process can reach a :memory: store, so nobody can answer.']
        : [...answers, ['deny', id], ['inbox']].map(([verb = '', ...words]) =>
            this.#line(verb, ...words.slice(0, 1), ...by, ...words.slice(1)),
          );
    const waiting = replayed ? 'Still waiting' : 'Waiting';
    note(`${waiting} for a human, ${timeLeft(prompt, Date.now())} left: ${excerpt(summaryOf(prompt), 200)}`);
    for (const line of approversText(prompt)) note(line);
    note('Answer from another terminal with one of:', ...how);
  }

  #explain(outcome: Outcome): string[] {
    const { id, by, reason } = outcome;
    const decided = (verb: string) => [`${verb}${by ? ` by ${by}` : ''}${reason ? `: ${reason}` : '.'}`];
    switch (outcome.status) {
      case 'approved':
        return decided(outcome.edited ? 'Edited and approved' : 'Approved');
      case 'answered':
        return decided('Answered');
      case 'denied':
        return decided('Denied');
      case 'expired':
        return [`Expired. ${reason ?? ''}`];
      case 'cancelled':
        return [`Cancelled. ${reason ?? ''}`];
      case 'pending':
        if (this.#signal?.aborted)
          return [
            `The store is locked or away, so ${id} may stay open until it expires. To end it:`,
            this.#line('deny', id),
          ];
        return [
          this.#options.key === undefined
            ? `Stopped waiting for ${id}. It has no --key, so nothing can come back for its answer.`
            : `Stopped waiting for ${id}. Repeat this command to come back to it.`,
        ];
      case 'succeeded':
        return outcome.replayed && reason ? [reason] : [];
      case 'failed':
        return [outcome.error.message];
      case 'unknown':
        if (this.#options.key === undefined)
          return [
            `The outcome is unknown. ${reason ?? ''} It has no --key, so it cannot be tried again, only asked afresh. Check what it did, then close it:`,
            this.#line('settle', id, '--as', 'done'),
          ];
        return [
          `The outcome is unknown. ${reason ?? ''} Check what it did, then say which holds:`,
          this.#line('settle', id, '--as', 'done'),
          this.#line('settle', id, '--as', 'retry'),
        ];
    }
  }

  #line(...words: string[]): string {
    return pasteableLine(this.#invocation.location, ...words);
  }
}

function replyWords(id: string, text: string): string[] {
  return text.startsWith('-') ? ['reply', id, '--', text] : ['reply', id, text];
}
