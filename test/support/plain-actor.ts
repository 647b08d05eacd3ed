import { createActor, SimulatedClock } from 'xstate';

/** A machine as XState alone runs it, with no engine and no store. */
export function plainActor(machine, input) {
  const clock = new SimulatedClock();
  const actor = createActor(machine, { input, clock }).start();
  return {
    clock,
    state: () => actor.getSnapshot().value,
    context: () => actor.getSnapshot().context,

    /** Stamps the event with the time, and returns the receipts that it earns. */
    send(event) {
      const receipts = [];
      const listener = actor.on('receipt', ({ status }) => receipts.push(status));
      actor.send({ ...event, at: clock.now() });
      listener.unsubscribe();
      return receipts;
    },
  };
}
