import type * as ai from 'ai';

export declare const model: ai.LanguageModel, messages: ai.ModelMessage[];
export declare const refund: ai.Tool<{ order: number }, string>, search: ai.Tool<{ query: string }, string>;
export declare const stopWhen: ReturnType<typeof ai.stepCountIs>;
export declare function save(messages: ai.ModelMessage[]): Promise<void>;
export declare function load(): Promise<ai.ModelMessage[]>;
