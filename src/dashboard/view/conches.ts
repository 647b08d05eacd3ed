import type { ConchStatus, ConchWaiter } from '../../index.js';
import type { Page } from './page.js';

/** A conch with the front of its queue. */
export interface ConchSummary extends Omit<ConchStatus, 'queue'> {
  name: string;
  queue: Page<ConchWaiter>;
}
