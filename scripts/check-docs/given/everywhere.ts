// What a block of the docs may use without declaring it. Keep to real types: `any` would check nothing.
import type * as handraise from 'handraise';
import type * as testing from 'handraise/testing';
import type * as xstate from 'xstate';

declare global {
  const open: typeof handraise.open;
  const hr: handraise.Handraise;
  const session: handraise.Session;
  const board: handraise.Board;

  const id: string, turn: string, callId: string, prompt: string;
  const cursor: number;
  const edited: { order: number };
  const refundMachine: xstate.AnyStateMachine, doorMachine: xstate.AnyStateMachine;

  const payments: { refund(order: number, options: { idempotencyKey: string; signal: AbortSignal }): string };
  function askModel(options: { signal: AbortSignal }): Promise<string>;
  function runAgent(briefing: string, options: { cwd?: string; signal: AbortSignal }): Promise<string>;
  function runTools(signal: AbortSignal): Promise<string[]>;
  function speak(words: string, options?: { signal: AbortSignal }): Promise<void>;
  class Door {
    constructor(clock?: testing.VirtualClock);
    state: string;
    handle(event: xstate.EventObject): void;
    dispose(): void;
  }
}
