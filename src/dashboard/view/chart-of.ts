import type { AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { z } from 'zod';
import { referenceTo, spellOut } from '../../internal.js';
import type { Branch, Choice, State } from '../charts/chart.js';

export function chartOf(node: AnyStateNode): State {
  const transitions = [...node.transitions.values(), node.always ?? []].map(choiceOf);
  return {
    id: node.id,
    name: node.key,
    type: node.type,
    isRoot: !node.parent,
    finished: node.type === 'final' || node.tags.includes('finished'),
    description: node.description,
    tags: node.tags.filter((tag) => tag !== 'finished'),
    initial: node.type === 'compound' ? node.initial.target[0]?.id : undefined,
    children: Object.values(node.states).map(chartOf),
    choices: [onCrossing(node, 'entry'), ...transitions, onCrossing(node, 'exit')].filter(
      (choice) => choice.length > 0,
    ),
  };
}

function choiceOf(alternatives: AnyTransitionDefinition[]): Choice {
  const hasSeveral = alternatives.length > 1;
  const otherwise = hasSeveral ? 'else' : undefined;
  return alternatives.flatMap((transition, index) =>
    (transition.target ?? [undefined]).map((target) => {
      const restarts = target === transition.source && transition.reenter;
      return {
        triggers: [triggerOf(transition)],
        order: hasSeveral ? index + 1 : undefined,
        guard: transition.guard ? spellOut(referenceTo(transition.guard)) : otherwise,
        target: restarts ? undefined : target?.id,
        restarts,
        description: transition.description,
        ...effectsOf(target && !restarts ? withoutAssigns(transition) : transition.actions),
      };
    }),
  );
}

function triggerOf(transition: AnyTransitionDefinition): string {
  if ('delay' in transition) {
    const { delay } = transition;
    return typeof delay === 'number' ? `after ${delay} ms` : `after ${String(delay)}`;
  }
  const event = String(transition.eventType);
  if (event.startsWith('xstate.done.state.')) return 'done';
  const [, news, child] = /^xstate\.(done\.actor|error\.actor|snapshot)\.(.+)/.exec(event) ?? [];
  if (!news) return event || 'always';
  // XState makes up an id, such as `0.refund.paying`, for an invocation that has none.
  const src: unknown = transition.source.invoke.find(({ id }) => id === child && /^\d+\./.test(id))?.src;
  return `${news.replace('.actor', '')}: ${typeof src === 'string' ? src : child}`;
}

/** Reads the config, because the node's own lists also hold what XState adds to run `after`. */
function onCrossing(node: AnyStateNode, trigger: 'entry' | 'exit'): Choice {
  const actions = [node.config[trigger] ?? []].flat();
  return actions.length > 0 ? [{ triggers: [trigger], ...effectsOf(actions) }] : [];
}

/** On an arrow the target tells the story, and what is noted in the context on the way is clutter. */
function withoutAssigns({ actions, source }: AnyTransitionDefinition): unknown[] {
  const implementations: Record<string, unknown> = source.machine.implementations.actions;
  return actions.filter((action) => {
    const implementation = implementations[referenceTo(action).type] ?? action;
    return referenceTo(implementation).type !== 'assign';
  });
}

const receiptParams = z.object({ status: z.string() });

function effectsOf(actions: readonly unknown[]): Pick<Branch, 'actions' | 'receipt'> {
  const references = actions.map(referenceTo);
  const receipt = references.find(({ type }) => type === 'receipt');
  return {
    actions: references.filter((each) => each !== receipt).map(({ type }) => type),
    receipt: receipt && (receiptParams.safeParse(receipt.params).data?.status ?? '…'),
  };
}
