import type { Prompt } from '../../index.js';
import type { Answer } from '../answer.js';
import type { Cursor, Mode } from './state.js';

/** A key that acts on the prompt. One table serves the keyboard and the legend, so they cannot disagree. */
export type Binding = { key: string; label?: string } & ({ answer: Answer } | { mode: Mode });

const DIGIT_CHOICES_MAX = 9;

const DENIALS: Binding[] = [
  { key: 'n', label: 'deny', answer: { verb: 'deny' } },
  { key: 'N', label: 'deny with a reason', mode: { name: 'typing', verb: 'deny', text: '' } },
];

const SETTLEMENTS: Binding[] = [
  { key: 'd', label: 'it is done', answer: { verb: 'settle', as: 'done' } },
  { key: 't', label: 'allow another try', answer: { verb: 'settle', as: 'retry' } },
];

const remember = (scope: 'session' | 'always', anyInput: boolean): Answer => ({
  verb: 'approve',
  remember: scope,
  anyInput,
});

const GRANTS: Binding[] = [
  { key: 's', label: 'this input, this session', answer: remember('session', false) },
  { key: 'a', label: 'this input, always', answer: remember('always', false) },
  { key: 'S', label: 'any input, this session', answer: remember('session', true) },
  { key: 'A', label: 'any input, always', answer: remember('always', true) },
];

export function bindingsOf({ prompt, mode }: Cursor): Binding[] {
  if (mode.name === 'typing') return [];
  if (mode.name === 'remembering') return GRANTS;
  if (prompt.state === 'unknown') return SETTLEMENTS;
  return [...(prompt.kind === 'question' ? replies(prompt) : approvals(prompt)), ...DENIALS];
}

/** To say no is safe without having read everything. */
export function isRefusal(binding: Binding): boolean {
  return DENIALS.includes(binding);
}

function approvals({ tool }: Prompt): Binding[] {
  const approve: Binding = { key: 'y', label: 'approve', answer: { verb: 'approve' } };
  return tool === undefined
    ? [approve]
    : [approve, { key: 'm', label: 'remember', mode: { name: 'remembering' } }];
}

function replies({ choices }: Prompt): Binding[] {
  // With ten or more, the 1 of 12 would answer.
  if (!choices || choices.length > DIGIT_CHOICES_MAX) {
    return [
      {
        key: 'r',
        label: choices ? 'type a number' : 'reply',
        mode: { name: 'typing', verb: 'reply', text: '' },
      },
    ];
  }
  return choices.map((text, index) => ({ key: String(index + 1), answer: { verb: 'reply', text } }));
}
