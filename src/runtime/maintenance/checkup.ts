import { HandraiseError, toError } from '../../base/error.js';
import type { Trouble } from '../engine/store-upkeep.js';

export interface DoctorFinding extends Trouble {
  /** The name of the check that found it. */
  check: string;
}

export interface Diagnosis {
  /** No finding is a `problem`. */
  healthy: boolean;
  /** The checks that ran and found nothing. */
  passed: string[];
  findings: DoctorFinding[];
}

const MOST_FINDINGS_PER_CHECK = 100;

/** Runs checks, and goes on after one that fails. */
export class Checkup {
  readonly #passed: string[] = [];
  readonly #findings: DoctorFinding[] = [];

  get diagnosis(): Diagnosis {
    const healthy = this.#findings.every(({ severity }) => severity !== 'problem');
    return { healthy, passed: this.#passed, findings: this.#findings };
  }

  async run(check: string, look: () => Promise<Trouble[]> | AsyncIterable<Trouble>): Promise<void> {
    const found: Trouble[] = [];
    let unlisted = 0;
    let severity: Trouble['severity'] = 'warning';
    try {
      for await (const trouble of await look()) {
        if (found.length < MOST_FINDINGS_PER_CHECK) found.push(trouble);
        else unlisted++;
        if (trouble.severity === 'problem') severity = 'problem';
      }
    } catch (error) {
      found.push(troubleOf(error));
    }
    if (unlisted > 0)
      found.push({
        severity,
        message: `There are ${unlisted} more.`,
        mend: 'Mend those above, and run doctor again.',
      });
    if (found.length === 0) this.#passed.push(check);
    this.#findings.push(...found.map((trouble) => ({ check, ...trouble })));
  }
}

/** An error of ours ends with a sentence on how to mend it. One in a config has a line for each fault instead. */
function troubleOf(error: unknown): Trouble {
  const { message } = toError(error);
  const isOurs = error instanceof HandraiseError && error.code !== 'invalid_config';
  const [, what, mend] = (isOurs && /^(.+\.) ([A-Z].+)$/s.exec(message)) || [];
  return {
    severity: 'problem',
    message: what ?? message,
    mend: mend ?? 'Correct that, and run doctor again.',
  };
}
