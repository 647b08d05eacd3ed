import { recognizeAcrossCopies } from '../../base/copies.js';
import type { Duration } from '../../base/duration.js';
import type { Loss, LossCause } from '../../machines/conch/protocol.js';

/** `stale` means that the turn is over, and that nothing was changed. */
export interface TurnReceipt<Other extends string = never> {
  status: 'recorded' | 'stale' | Other;
}

/** The right to speak, until it is released or lost. */
export interface Turn extends AsyncDisposable {
  /** Rises with each turn of the conch. It is 0 for a caller that skipped. */
  readonly token: number;
  /** The caller skipped the conch and speaks out of turn. Every act of such a turn is `stale`. */
  readonly skipped: boolean;
  /** Aborts if the turn is lost, with a `TurnLost` as its reason, and when the runtime closes. */
  readonly signal: AbortSignal;
  /** Add these to a command's environment, so that it re-enters this turn rather than queueing behind it. On a conch that is tied to voicemode, they let voicemode speak in the turn too. */
  readonly env: Record<string, string>;
  /** Keeps the floor for a short silence. Holding again starts that time over. */
  hold(): Promise<TurnReceipt>;
  resume(): Promise<TurnReceipt>;
  /** Keeps everyone else out until it is resolved or its time passes, even if this process dies. */
  markAwaitingHuman(options?: { expiresIn?: Duration }): Promise<TurnReceipt>;
  /** `awaitingHuman` means that only open prompts are awaited, and only their answers end that. */
  resolveAwaitingHuman(): Promise<TurnReceipt<'notAwaiting' | 'awaitingHuman'>>;
  /** Counts a child process as part of the turn: while it lives, the turn outlasts this process. */
  adopt(pid: number): Promise<TurnReceipt>;
  /** While a human is awaited, it takes effect when that ends. */
  release(): Promise<TurnReceipt>;
}

export type TurnLostCode = LossCause | 'cutOff' | 'resumedElsewhere' | 'humanAwaited' | 'ended';

const LOSSES: Record<TurnLostCode, string> = {
  bumped: 'The turn was bumped',
  cleared: 'The conch was cleared',
  leaseOver: "The turn's lease ran out",
  holdLapsed: 'The hold lapsed',
  tooLong: 'The turn went on for too long while others waited',
  unclaimed: 'The grant was not claimed in time',
  cutOff: "The turn's lease could not be renewed in time, and may pass to another host",
  resumedElsewhere: 'Another acquire of this session resumed the turn',
  humanAwaited: 'Another session has begun to await a human',
  ended: 'The turn has ended',
};

/** The reason that a turn's signal gives. */
export class TurnLost extends Error {
  override readonly name = 'TurnLost';
  readonly code: TurnLostCode;

  static {
    recognizeAcrossCopies(this, 'TurnLost');
  }

  constructor(code: TurnLostCode, by?: string) {
    super(`${LOSSES[code]}${by ? ` by ${by}` : ''}.`);
    this.code = code;
  }

  /** @internal */
  static from(loss: Loss | undefined): TurnLost {
    return new TurnLost(loss?.cause ?? 'ended', loss?.by);
  }
}
