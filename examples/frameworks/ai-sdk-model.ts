import { MockLanguageModelV3 } from 'ai/test';

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** Stands in for a provider's model. It asks for a refund of each order that the user names, and repeats the results. */
export const model = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    const last = prompt.at(-1);
    const said =
      last?.role === 'user' ? last.content.map((part) => (part.type === 'text' ? part.text : '')).join() : '';
    const calls = [...said.matchAll(/\d+/g)].map(([order], n) => ({
      type: 'tool-call' as const,
      toolCallId: `call_${n}`,
      toolName: 'refund',
      input: JSON.stringify({ order: Number(order), euros: 40 }),
    }));
    if (calls.length > 0)
      return { content: calls, finishReason: { unified: 'tool-calls', raw: undefined }, usage, warnings: [] };

    const results = last?.role === 'tool' ? last.content.filter((part) => part.type === 'tool-result') : [];
    const text = `I was told: ${JSON.stringify(results.map(({ output }) => output))}`;
    return {
      content: [{ type: 'text', text }],
      finishReason: { unified: 'stop', raw: undefined },
      usage,
      warnings: [],
    };
  },
});
