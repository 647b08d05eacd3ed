import type { PromptState } from '../../index.js';
import type { Tone } from '../output/print.js';

export const STATE_TONES: Record<PromptState, Tone> = {
  queued: 'dim',
  pending: 'yellow',
  approved: 'green',
  running: 'cyan',
  unknown: 'red',
  succeeded: 'green',
  failed: 'red',
  answered: 'green',
  denied: 'red',
  expired: 'dim',
  cancelled: 'dim',
};
