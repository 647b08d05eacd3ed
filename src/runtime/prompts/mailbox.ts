import { setTimeout as pause } from 'node:timers/promises';
import { inThisContext } from '../../base/async-context.js';
import { toError } from '../../base/error.js';
import { fromJsonText } from '../../base/json-text.js';
import { outsideHandlers } from '../../base/operator.js';
import type { WaitLimit } from '../../base/wait-limit.js';
import { OUTSIDE_POLL_MS } from '../conch/bridge.js';
import type { ConchClient } from '../conch/conch-client.js';
import { promptKind, type StoredPrompt } from './prompt-kind.js';
import { isEdited, type PromptPayloads } from './prompt-payloads.js';
import { viewPrompt, viewPromptWith } from './prompt-view.js';
import type { Raised } from './raise.js';
import type { OnOpen, PreparedRequest } from './request.js';
import { openHumanWait, type SessionContext } from './session-context.js';

const isDecided = ({ snapshot }: StoredPrompt) => !snapshot.hasTag('undecided');
const awaitsAnswer = ({ snapshot }: StoredPrompt) => snapshot.hasTag('awaitsAnswer');
const hasLeftQueue = (prompt: StoredPrompt) => isDecided(prompt) || awaitsAnswer(prompt);

/**
 * The asker's end of one prompt's mailbox. The slot is the `decision` in the stored chart, armed by the
 * commit that creates the prompt. So putting never blocks and needs no reader, an answer that comes before
 * the wait is kept, and reading empties nothing.
 */
export class Mailbox {
  readonly #session: SessionContext;
  readonly #joined: boolean;
  readonly #payloads: PromptPayloads;
  #prompt: StoredPrompt;
  /** The asker's own listener, until it has been called. */
  #onOpen: OnOpen | undefined;
  /** Settles when that listener has returned. */
  #announcing: Promise<unknown> | undefined;

  constructor(session: SessionContext, { prompt, joined }: Raised, { onOpen, payloads }: PreparedRequest) {
    this.#session = session;
    this.#prompt = prompt;
    this.#joined = joined;
    this.#payloads = payloads;
    this.#onOpen = onOpen;
  }

  /** Calls the listener if the prompt is open, and does not wait for it: a hung one must not keep back an answer. */
  async announce(prompt = this.#prompt): Promise<void> {
    const onOpen = this.#onOpen;
    if (!onOpen || !awaitsAnswer(prompt)) return;
    this.#onOpen = undefined;
    const { conch } = prompt.snapshot.context.request;
    const client = conch && this.#session.conchClient(conch.name);
    if (!client?.bridge || (await client.mayAnnounce())) return this.#call(onOpen, prompt);
    this.#announcing = this.#callAfterOutsider(onOpen, client).catch((error: unknown) =>
      client.engine.warn(error),
    );
  }

  /** A prompt that is decided meanwhile is never announced. It does not keep the process alive. */
  async #callAfterOutsider(onOpen: OnOpen, conch: ConchClient): Promise<unknown> {
    for (;;) {
      await pause(OUTSIDE_POLL_MS, undefined, { ref: false });
      const prompt = await conch.engine.stored.get(promptKind, this.#prompt.id);
      if (!prompt || !awaitsAnswer(prompt)) return undefined;
      if (!(await conch.mayAnnounce())) continue;
      await this.#call(onOpen, prompt);
      return this.#announcing;
    }
  }

  async #call(onOpen: OnOpen, prompt: StoredPrompt): Promise<void> {
    const { engine } = this.#session;
    const { input: requested, meta } = this.#payloads;
    const view =
      this.#joined || isEdited(prompt)
        ? await viewPrompt(engine.stored, prompt)
        : viewPromptWith(prompt, { requested, meta: fromJsonText(meta) });
    this.#announcing = outsideHandlers(async () => onOpen({ replayed: this.#joined, ...view })).catch(
      (cause: unknown) =>
        engine.warn(
          new Error(`onOpen threw, and prompt ${prompt.id} stays open: ${toError(cause).message}`, { cause }),
        ),
    );
  }

  /** For an asker that may not be reading when a queued prompt opens. It does not keep the process alive. */
  announceInBackground(): void {
    if (!this.#onOpen || hasLeftQueue(this.#prompt)) return;
    const { engine } = this.#session;
    const warn = (error: unknown) => engine.warn(error);
    const next = inThisContext((prompt: StoredPrompt) => {
      if (!hasLeftQueue(prompt)) return;
      stopWatching();
      this.announce(prompt).catch(warn);
    });
    const stopWatching = engine.watch(this.#prompt, { next, error: warn });
  }

  /** The prompt once it is decided, or as it is when the wait limit is reached. */
  async read(waitLimit: WaitLimit): Promise<StoredPrompt> {
    const { engine } = this.#session;
    // Time in the queue for a conch is no wait on a human.
    if (!hasLeftQueue(this.#prompt)) {
      this.#prompt = await engine.until(this.#prompt, hasLeftQueue, waitLimit);
      await this.announce();
    }
    if (!awaitsAnswer(this.#prompt)) return this.#prompt;

    const stopCounting = this.#countAsHumanWait();
    try {
      return (this.#prompt = await engine.until(this.#prompt, isDecided, waitLimit));
    } finally {
      stopCounting();
    }
  }

  /** Time in the listener is the program's, not the human's, so the window opens after it. */
  #countAsHumanWait(): () => void {
    const session = this.#session;
    const open = () => openHumanWait(session, this.#prompt.snapshot.context.request.expiresInMs);
    if (!this.#announcing) return open();

    let isWaiting = true;
    let close: (() => void) | undefined;
    void this.#announcing.then(() => (close = isWaiting ? open() : undefined));
    return () => {
      isWaiting = false;
      close?.();
    };
  }
}
