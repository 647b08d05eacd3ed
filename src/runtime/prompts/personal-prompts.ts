import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod';
import { nameArgument } from '../../base/arguments.js';
import type { Context } from '../context.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Engine } from '../engine/engine.js';
import type { ActorRow } from '../engine/store.js';
import { groupsArgument } from './answers.js';
import { audiencesOf, isVisibleTo, waitsOn, type Identity, type Member } from './audience.js';
import { promptKind, type StoredPrompt } from './prompt-kind.js';
import { viewPrompt, type Prompt } from './prompt-view.js';
import { currentPrompts, storeFilterOf, type PromptFilter } from './prompts.js';

const ROWS_AT_ONCE = 200;

export const identityArgument = z.strictObject({ by: nameArgument, groups: groupsArgument.optional() });

export const memberOf = (config: Context['config'], identity: Identity): Member => ({
  ...identity,
  getsTheRest: config.prompts.tenantSeparator === undefined,
});

/** What one prompt is to one person. */
export interface Standing {
  /** They may look at it. */
  isVisible: boolean;
  /** It is in their inbox. */
  isWaiting: boolean;
  /** It is the host's own. With no tenant and no approvers, its chart cannot tell that from anybody's. */
  isOffLimits: boolean;
}

/** The prompts as one person may see them. It judges by snapshots, and so reads no input that it hides. */
export class PersonalPrompts {
  /** Whether they get what is nobody's in particular, as a task is. Where tenants share the store, no person does. */
  readonly getsTheRest: boolean;
  readonly #engine: Engine;
  readonly #person: Member;

  constructor({ engine, config }: Context, identity: Identity) {
    this.#engine = engine;
    this.#person = memberOf(config, identity);
    this.getsTheRest = this.#person.getsTheRest;
  }

  /** Those that wait on them, oldest first, by the index. */
  async waiting(limit = Infinity): Promise<Prompt[]> {
    const names = audiencesOf(this.#person);
    return collect(await currentPrompts(this.#engine), limit, {
      pageAfter: (createdAfter) => this.#engine.findByAudience(names, { createdAfter, limit: ROWS_AT_ONCE }),
      isWanted: ({ snapshot }) => waitsOn(snapshot, this.#person),
    });
  }

  /** As `prompts.list`. Only what waits has an index, so this looks at every prompt that the filter lets by. */
  async list(filter: PromptFilter): Promise<Prompt[]> {
    const { limit = Infinity, createdAfter: start = 0, ...only } = await storeFilterOf(this.#engine, filter);
    const reader = await currentPrompts(this.#engine);
    const query = { ...only, kind: promptKind.machine.id, limit: ROWS_AT_ONCE };
    return collect(reader, limit, {
      pageAfter: (createdAfter) => reader.rows({ ...query, createdAfter: Math.max(start, createdAfter) }),
      isWanted: ({ snapshot }) => isVisibleTo(snapshot, this.#person),
    });
  }

  /** Nothing, if there is no such prompt or it is damaged. */
  async standingOf(id: string): Promise<Standing | undefined> {
    const reader = await this.#engine.read();
    const prompt = await reader.get(promptKind, id).catch((error: unknown) => reader.skipIfDamaged(error));
    if (!prompt) return undefined;
    const { snapshot } = prompt;
    const { quorums, request } = snapshot.context;
    return {
      isVisible: isVisibleTo(snapshot, this.#person),
      isWaiting: waitsOn(snapshot, this.#person),
      isOffLimits: !quorums && request.tenant === undefined && !this.getsTheRest,
    };
  }
}

interface Search {
  pageAfter: (createdSeq: number) => Promise<ActorRow[]>;
  isWanted: (prompt: StoredPrompt) => boolean;
}

/** A damaged prompt is reported and left out. */
async function collect(
  reader: ActorReader,
  limit: number,
  { pageAfter, isWanted }: Search,
): Promise<Prompt[]> {
  const skip = (error: unknown) => reader.skipIfDamaged(error);
  const decode = async (row: ActorRow) => reader.decode(promptKind, row);
  const found: Prompt[] = [];
  for (let after = 0; found.length < limit; await nextTurn()) {
    const rows = await pageAfter(after);
    const decoded = await Promise.all(rows.map((row) => decode(row).catch(skip)));
    const wanted = decoded.filter((prompt) => prompt !== undefined).filter(isWanted);
    const taken = wanted.slice(0, limit - found.length);
    // Side by side, so that a server gets a page's reads in one round trip.
    const views = await Promise.all(taken.map((prompt) => viewPrompt(reader, prompt).catch(skip)));
    found.push(...views.filter((view) => view !== undefined));
    const last = taken.length < wanted.length ? taken.at(-1)?.row : rows[ROWS_AT_ONCE - 1];
    if (!last) break;
    after = last.createdSeq;
  }
  return found;
}
