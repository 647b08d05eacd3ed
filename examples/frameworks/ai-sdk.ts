// An agent of the Vercel AI SDK that waits for your approval. Start it with `npm run example:ai-sdk`.
import { generateText, stepCountIs, tool } from 'ai';
import { guardTools } from 'handraise/ai-sdk';
import { say } from '../agent-loop/terminal.js';
import { model } from './ai-sdk-model.js';
import { hr, onOpen, refundOrder, refundSchema, session } from './stage.js';

const refund = tool({ description: 'Refunds an order.', inputSchema: refundSchema, execute: refundOrder });

const { text } = await generateText({
  model,
  tools: guardTools({ refund }, { session, onOpen }),
  prompt: 'Refund order 17.',
  stopWhen: stepCountIs(5),
});
say(text);
await hr.close();
