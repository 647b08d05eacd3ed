// Stands in for a provider's model, so that the app needs no API key. It knows a few phrases.
import { randomUUID } from 'node:crypto';
import { simulateReadableStream, type LanguageModel } from 'ai';

type Model = Extract<LanguageModel, { specificationVersion: 'v3' }>;
type Prompt = Parameters<Model['doStream']>[0]['prompt'];
type Chunk = Awaited<ReturnType<Model['doStream']>>['stream'] extends ReadableStream<infer T> ? T : never;

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

let hasJustFailed = false;

export const model: Model = {
  specificationVersion: 'v3',
  provider: 'script',
  modelId: 'support',
  supportedUrls: {},
  doGenerate: () => Promise.reject(new Error('The scripted model only streams.')),
  doStream: async ({ prompt }) => ({
    stream: simulateReadableStream({ chunks: replyTo(prompt), initialDelayInMs: 300, chunkDelayInMs: 30 }),
  }),
};

function replyTo(prompt: Prompt): Chunk[] {
  const texts = (role: 'user' | 'system') =>
    prompt
      .filter((message) => message.role === role)
      .map(({ content }) =>
        typeof content === 'string'
          ? content
          : content.map((part) => ('text' in part ? part.text : '')).join(''),
      );
  const said = texts('user').at(-1) ?? '';
  const last = prompt.at(-1);

  if (last?.role === 'tool') {
    // The worst moment for an outage: the tool has run, and the reply is lost.
    hasJustFailed = /outage/i.test(said) && !hasJustFailed;
    if (hasJustFailed) throw new Error('The model provider is overloaded.');
    return say(afterRefund(JSON.stringify(last.content)));
  }

  console.log(`The model reads ${JSON.stringify(said)}.`);
  if (/\b(news|status|update)\b/i.test(said)) {
    const notice = texts('user').findLast((text) => text.startsWith('Your earlier call'));
    if (!notice) return say('Nothing has been decided yet. You will see it here the moment it is.');
    return say(notice.includes('has run') ? 'Your last refund was paid.' : 'Your last refund was not paid.');
  }
  if (!/refund|return|money back/i.test(said))
    return say(
      'I am a scripted model, and know little else than refunds. Name an order, or ask me for news.',
    );

  const orders = [
    ...texts('system')
      .join('\n')
      .matchAll(/^(\d+): .*?(\S+), €(\d+)$/gm),
  ];
  const named = orders.find(([, , noun = '']) => said.toLowerCase().includes(noun));
  const order = /(?<![€\d.])\d{4}\b/.exec(said)?.[0] ?? named?.[1];
  const euros = /€(\d+(\.\d+)?)/.exec(said)?.[1] ?? orders.find(([, number]) => number === order)?.[3];
  if (!order || !euros) return say('Which of your orders is that?');
  const input = JSON.stringify({ order: Number(order), euros: Number(euros) });
  return [{ type: 'tool-call', toolCallId: randomUUID(), toolName: 'refund', input }, finish('tool-calls')];
}

function afterRefund(result: string): string {
  if (result.includes('an earlier call'))
    return 'That order already has a refund, so I cannot start another.';
  if (result.includes('"reference"')) return 'That is refunded. The money will be with you in a few days.';
  if (result.includes('waiting for a human'))
    return 'I have asked our team to approve that. The answer will appear here. Anything else meanwhile?';
  return 'I am sorry, I could not refund that.';
}

function say(text: string): Chunk[] {
  const words = text.split(/(?<= )/).map((delta) => ({ type: 'text-delta' as const, id: 'text', delta }));
  return [{ type: 'text-start', id: 'text' }, ...words, { type: 'text-end', id: 'text' }, finish('stop')];
}

function finish(unified: 'stop' | 'tool-calls'): Chunk {
  return { type: 'finish', finishReason: { unified, raw: undefined }, usage };
}
