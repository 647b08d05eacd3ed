import type * as agents from '@openai/agents';

export declare const refund: agents.FunctionTool, search: agents.FunctionTool;
export declare const messageId: string, input: string;
export declare function save(state: string): Promise<void>;
export declare function load(): Promise<string>;
