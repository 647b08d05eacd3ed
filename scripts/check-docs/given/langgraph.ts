import type { BaseMessage } from '@langchain/core/messages';
import type { StructuredTool } from '@langchain/core/tools';
import type { BaseCheckpointSaver } from '@langchain/langgraph';

export declare const model: string, thread_id: string;
export declare const refund: StructuredTool, search: StructuredTool;
export declare const checkpointer: BaseCheckpointSaver, messages: BaseMessage[];
