const WARM_UP_MS = 3000;
const MEASURED_MS = 2000;

export type Round = (n: number) => Promise<void>;

let started = 0;

/** Keeps `atOnce` rounds going for as long as `goOn` says. Returns how many ran. */
export async function keepGoing(
  round: Round,
  atOnce: number,
  goOn: (ran: number) => boolean,
): Promise<number> {
  let ran = 0;
  const lane = async () => {
    while (goOn(ran)) {
      ran++;
      await round(started++);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, lane));
  return ran;
}

export async function roundsPerSecond(round: Round, atOnce: number): Promise<number> {
  const runFor = async (ms: number) => {
    const start = performance.now();
    const ran = await keepGoing(round, atOnce, () => performance.now() - start < ms);
    return (ran * 1000) / (performance.now() - start);
  };
  await runFor(WARM_UP_MS);
  return runFor(MEASURED_MS);
}

/** The call that every system is asked to approve. */
export const callNumber = (n: number) => ({
  tool: 'shell',
  input: { command: `git push origin feature-${n}` },
});
