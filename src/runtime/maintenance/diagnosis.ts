import { HandraiseError, toError } from '../../base/error.js';
import type { Finding } from '../engine/store-upkeep.js';

export interface DoctorFinding extends Finding {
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

/** Runs doctor's checks and collects what they find. A check that throws becomes a finding. */
export class CheckRunner {
  readonly #passed: string[] = [];
  readonly #findings: DoctorFinding[] = [];

  get diagnosis(): Diagnosis {
    const healthy = this.#findings.every(({ severity }) => severity !== 'problem');
    return { healthy, passed: this.#passed, findings: this.#findings };
  }

  async run(check: string, look: () => Promise<Finding[]> | AsyncIterable<Finding>): Promise<void> {
    const found: Finding[] = [];
    let unlisted = 0;
    let severity: Finding['severity'] = 'warning';
    try {
      for await (const finding of await look()) {
        if (found.length < MOST_FINDINGS_PER_CHECK) found.push(finding);
        else unlisted++;
        if (finding.severity === 'problem') severity = 'problem';
      }
    } catch (error) {
      found.push(findingOf(error));
    }
    const mend = 'Mend those above, and run doctor again.';
    if (unlisted > 0) found.push({ severity, message: `There are ${unlisted} more.`, mend });
    if (found.length === 0) this.#passed.push(check);
    this.#findings.push(...found.map((finding) => ({ check, ...finding })));
  }
}

/** Our errors end with a sentence on how to mend them, except that a config error has a line for each fault. */
function findingOf(error: unknown): Finding {
  const { message } = toError(error);
  const isOurs = error instanceof HandraiseError && error.code !== 'invalid_config';
  const [, what, mend] = (isOurs && /^(.+\.) ([A-Z].+)$/s.exec(message)) || [];
  return {
    severity: 'problem',
    message: what ?? message,
    mend: mend ?? 'Correct that, and run doctor again.',
  };
}
