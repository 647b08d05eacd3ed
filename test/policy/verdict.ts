import { loadPolicy } from '../../src/runtime/config/policy/policy.js';
import { ruleSchema } from '../../src/runtime/config/policy/rule.js';

/** Judges by these rules, in one word: allow, deny, ask or doubtful. */
export async function verdictsBy(...rules) {
  const policy = await loadPolicy(rules.map((rule) => ruleSchema.parse(rule)));
  return (input, tool = 'shell') => {
    const judgement = policy.judge(tool, input, { session: 'agent' });
    return judgement.doubtful ? 'doubtful' : judgement.effect;
  };
}
