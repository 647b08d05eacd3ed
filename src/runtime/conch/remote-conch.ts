import { storedDurationMs, type Duration } from '../../base/duration.js';
import type { TurnRecord } from '../../machines/conch/protocol.js';
import { Acquirer, type AcquireOptions, type AcquireOutcome, type Caller } from './acquire.js';
import type { ConchClient } from './conch-client.js';
import type { ConchMessage, StoredConch } from './conch-kind.js';
import { TurnLost, type TurnReceipt } from './turn.js';

interface RemoteTurn {
  token: number;
  leaseMs: number;
}

/** `reason` says how a stale turn ended. */
type RemoteReceipt = TurnReceipt<'notAwaiting' | 'awaitingHuman'> & { reason?: string };

/** A conch for an agent that is elsewhere, and names its turn by the token. */
export class RemoteConch {
  readonly #client: ConchClient;

  constructor(client: ConchClient) {
    this.#client = client;
  }

  acquire(session: string, options: Omit<AcquireOptions, 'skip'>): Promise<AcquireOutcome<RemoteTurn>> {
    const client = this.#client;
    const caller: Caller<RemoteTurn> = {
      process: async () => undefined,
      enclosingToken: () => undefined,
      turn(conch, speaker) {
        client.attendRemoteSpeaker(speaker);
        return { token: conch.snapshot.context.lastToken, leaseMs: client.leaseMsOf(conch) };
      },
    };
    return new Acquirer(client, caller, session, options).acquire();
  }

  act(type: 'renew' | 'hold' | 'resume' | 'release', token: number): Promise<RemoteReceipt> {
    return this.#send(token, (speaker) => (speaker === undefined ? undefined : { type, token, speaker }));
  }

  async markAwaitingHuman(token: number, expiresIn?: Duration): Promise<RemoteReceipt> {
    const expiresInMs = storedDurationMs(expiresIn ?? this.#client.config.conch.awaitingMs, 'expiresIn');
    return this.#send(token, () => ({ type: 'mark', token, expiresInMs }));
  }

  resolveAwaitingHuman(token: number): Promise<RemoteReceipt> {
    return this.#send(token, () => ({ type: 'resolve', token }));
  }

  async #send(
    token: number,
    eventFor: (speaker: string | undefined) => ConchMessage | undefined,
  ): Promise<RemoteReceipt> {
    const before = await this.#client.readTurn();
    const turn = remoteTurn(before, token);
    const speaker = turn?.speakers.find(({ processes }) => processes.length === 0)?.token;
    const event = turn && eventFor(speaker);
    if (!event) return stale(before, token);
    // This process may have started since the acquire.
    if (speaker !== undefined) this.#client.attendRemoteSpeaker(speaker);

    const { actor, receipt } = await this.#client.send(event);
    // A renewal earns no receipt: the turn is still there, or it is not.
    const status = receipt?.status ?? (remoteTurn(actor, token) && 'recorded');
    return status === 'recorded' || status === 'notAwaiting' || status === 'awaitingHuman'
      ? { status }
      : stale(actor, token);
  }
}

/** Tokens are no secret, so a turn of a process on this machine is out of a remote agent's reach. */
function remoteTurn(conch: StoredConch | undefined, token: number): TurnRecord | undefined {
  const turn = conch?.snapshot.context.turn;
  const isTakenUp = turn?.token === token && turn.since !== undefined;
  return isTakenUp && turn.holder.kind !== 'prompt' && !turn.holder.process ? turn : undefined;
}

function stale(conch: StoredConch | undefined, token: number): RemoteReceipt {
  const loss = conch?.snapshot.context.losses.find((one) => one.token === token);
  return { status: 'stale', reason: TurnLost.from(loss).message };
}
