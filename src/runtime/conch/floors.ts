import { Floor, type FloorServices } from './floor.js';
import type { OutsideFloor } from './outside-floor.js';

const MOST_RECENT = 1000;

/**
 * Finds each conch's floor by its name. Callers share one only to share its watches, and a floor that has been
 * forgotten goes on serving those who have it. So a server that is asked for any number of names keeps few.
 */
export function floorsOf(
  services: FloorServices,
  outside: ReadonlyMap<string, OutsideFloor> = new Map(),
): (name: string) => Floor {
  // From the start and for good, since any answer that this process gives may end a turn that outsiders can see.
  const bridged = new Map([...outside].map(([name, floor]) => [name, new Floor(services, name, floor)]));
  const recent = new Map<string, Floor>();
  return (name) => {
    const floor = bridged.get(name) ?? recent.get(name) ?? new Floor(services, name);
    recent.delete(name);
    recent.set(name, floor);
    const [quietest = name] = recent.keys();
    if (recent.size > MOST_RECENT) recent.delete(quietest);
    return floor;
  };
}
