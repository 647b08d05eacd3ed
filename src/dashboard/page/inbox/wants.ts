import type { Want } from '../../view/inbox-item.js';

export const WANTS: Record<Want, { label: string; tone: string }> = {
  approval: { label: 'Approval', tone: 'amber' },
  question: { label: 'Question', tone: 'blue' },
  unknown: { label: 'Unknown outcome', tone: 'red' },
  blocked: { label: 'Blocked task', tone: 'red' },
  review: { label: 'Review', tone: 'green' },
};
