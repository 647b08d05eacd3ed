import * as z from 'zod';
import { parseArgument } from '../../base/arguments.js';
import { isoTime, type IsoTime } from '../../base/format-time.js';
import type { ByOptions, Operator } from '../../base/operator.js';
import { personArgument } from '../config/policy/approvers.js';
import type { Context } from '../context.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Engine } from '../engine/engine.js';
import { activeGrantStates, grantKind, type StoredGrant } from './grant-kind.js';

/** A remembered approval. Its id is that of the prompt it came from. */
export interface Grant {
  id: string;
  tool: string;
  /** Absent when it holds for every session. */
  session?: string;
  /** It holds for every session of this tenant, and for no other. */
  tenant?: string;
  anyInput: boolean;
  input?: unknown;
  /** In place of an input: the commands that begin with these words, in that project and its worktrees. */
  prefix?: { project: string; words: string[]; unsandboxed?: true };
  /** It came with an unblock, and approves one request of the task's next attempt. */
  once?: true;
  by: string;
  grantedAt: IsoTime;
}

export interface GrantReceipt {
  status: 'recorded' | 'duplicate' | 'notFound';
}

interface ListPart {
  after?: number;
  limit: number;
  by?: string;
}

const revokeOptions = z.strictObject({ by: personArgument.optional() });

export class Grants {
  readonly #engine: Engine;
  readonly #operator: Operator;

  /** @internal */
  constructor({ engine, operator }: Context) {
    this.#engine = engine;
    this.#operator = operator;
  }

  /** The grants in force, oldest first. */
  async list(): Promise<Grant[]> {
    const reader = await this.#engine.read();
    return reader.view(grantKind, { states: activeGrantStates }, (grant) => viewGrant(reader, grant));
  }

  /** @internal A part of that list, or of those that one person gave. Each has the `seq` that a later part comes `after`. */
  async listPart({ after, limit, by }: ListPart): Promise<(Grant & { seq: number })[]> {
    const reader = await this.#engine.read();
    const filter = { states: activeGrantStates, createdAfter: after };
    // No index has the giver, but the inputs, which are what is large, are read only for the part.
    const found = await reader.find(grantKind, filter, by === undefined ? limit : Infinity);
    const part = found
      .filter(({ snapshot }) => by === undefined || snapshot.context.grantedBy === by)
      .slice(0, limit);
    return Promise.all(
      part.map(async (grant) => ({ ...(await viewGrant(reader, grant)), seq: grant.row.createdSeq })),
    );
  }

  /** Later requests ask again. What the grant has already approved stays approved. */
  async revoke(id: string, options: ByOptions = {}): Promise<GrantReceipt> {
    parseArgument(z.string(), id, 'id');
    const by = this.#operator.nameWith(parseArgument(revokeOptions, options, 'options').by);
    return this.#engine.execute(async (tx) => {
      const grant = await tx.get(grantKind, id);
      return (grant && (await tx.send(grant, { type: 'revoke', by })).receipt) ?? { status: 'notFound' };
    });
  }
}

async function viewGrant(reader: ActorReader, grant: StoredGrant): Promise<Grant> {
  const { covers, grantedBy, grantedAt } = grant.snapshot.context;
  return {
    id: grant.id,
    tool: covers.tool,
    session: covers.session,
    tenant: covers.tenant,
    anyInput: covers.inputDigest === undefined && !covers.prefix,
    prefix: structuredClone(covers.prefix),
    input: await reader.json(grant, 'input'),
    once: covers.once,
    by: grantedBy,
    grantedAt: isoTime(grantedAt),
  };
}
