import type { AnyStateMachine, ContextFrom } from 'xstate';
import * as z from 'zod';
import { functionArgument, parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import type { Engine } from '../engine/engine.js';
import { StoredActors, type Actors } from './actors.js';
import { checkMachineId, userKind, type ActorVersioning } from './user-kind.js';

const machineArgument = z.looseObject(
  { provide: functionArgument, root: z.looseObject({}) },
  'must be an XState machine, from `createMachine`',
);
const versioning = z.strictObject({
  version: z.int32().positive().optional(),
  migrate: functionArgument.optional(),
});

/** The machines that a user has given this runtime. Each id has one, since its timers fire whoever set them. */
export class UserMachines {
  readonly #engine: Engine;
  readonly #takenIds: readonly string[];
  readonly #known = new Map<string, { machine: AnyStateMachine; version?: number; actors: StoredActors }>();

  constructor(engine: Engine, takenIds: readonly string[]) {
    this.#engine = engine;
    this.#takenIds = takenIds;
  }

  actorsOf<M extends AnyStateMachine>(machine: M, options: ActorVersioning<ContextFrom<M>>): Actors<M>;
  actorsOf(machine: AnyStateMachine, options: ActorVersioning): Actors<AnyStateMachine> {
    parseArgument(machineArgument, machine, 'machine');
    const { version } = parseArgument(versioning, options, 'options');
    const known = this.#known.get(machine.id);
    if (known?.machine === machine && (version ?? known.version) === known.version) return known.actors;
    if (known) {
      throw new HandraiseError(
        'invalid_argument',
        `This runtime already has another machine, or version, with the id "${machine.id}". Call \`actors\` once, and keep what it returns.`,
      );
    }
    checkMachineId(machine, this.#takenIds);
    const actors = new StoredActors(this.#engine, userKind(machine, options));
    this.#known.set(machine.id, { machine, version: version ?? 1, actors });
    return actors;
  }
}
