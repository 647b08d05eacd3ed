// What an `@example` may use besides its entry point's exports. A block of the docs must import such things itself.
import type * as claude from '@anthropic-ai/claude-agent-sdk';
import type * as openai from '@openai/agents';
import type * as aiSdk from 'ai';
import type { Attempt as GivenAttempt, Identity as GivenIdentity } from 'handraise';
import type { Client as GivenClient } from 'handraise/client';
import type * as langchain from 'langchain';
import type { AnyStateMachine } from 'xstate';

export declare const assert: { equal(actual: unknown, expected: unknown): void };
export declare const attempt: GivenAttempt, client: GivenClient, lightMachine: AnyStateMachine;
export declare const chatId: string, threadId: string, message: string, digest: string;
export declare function personSignedInTo(request: Request): GivenIdentity | undefined;
export declare function useSyncExternalStore<T>(
  subscribe: (onChange: () => void) => () => void,
  getSnapshot: () => T,
  getServerSnapshot: () => T,
): T;

export declare const query: typeof claude.query, createAgent: typeof langchain.createAgent;
export declare const generateText: typeof aiSdk.generateText, savedMessages: aiSdk.ModelMessage[];
export declare const Agent: typeof openai.Agent, RunState: typeof openai.RunState, run: typeof openai.run;
export declare const agent: openai.Agent, savedState: string;
