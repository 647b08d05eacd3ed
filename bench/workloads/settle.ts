import { setTimeout as pause } from 'node:timers/promises';

/** Waits out the collections that V8 makes once, some ten to twenty seconds after work. They are no cost of idling. */
export const untilSettled = (): Promise<void> => pause(25_000);
