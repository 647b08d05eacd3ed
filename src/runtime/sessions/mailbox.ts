import { toError } from '../error.js';
import type { Patience } from '../patience.js';
import type { StoredPrompt } from '../prompts/prompt-kind.js';
import { viewPrompt } from '../prompts/prompt-view.js';
import type { Raised } from './raise.js';
import type { OnOpen } from './request.js';
import type { SessionContext } from './session-context.js';

const isDecided = ({ snapshot }: StoredPrompt) => !snapshot.hasTag('undecided');

/**
 * The asker's end of one prompt's mailbox. The slot is the `decision` in the stored chart, armed by the
 * commit that creates the prompt. So putting never blocks and needs no reader, an answer that comes before
 * the wait is kept, and reading empties nothing.
 */
export class Mailbox {
  readonly #session: SessionContext;
  #prompt: StoredPrompt;
  /** Settles when the asker's own listener has had its say. */
  #announcing: Promise<unknown> | undefined;

  constructor(session: SessionContext, prompt: StoredPrompt) {
    this.#session = session;
    this.#prompt = prompt;
  }

  /** Calls the listener, and does not wait for it: a hung one must not keep an answer from the asker. */
  async announce({ prompt, joined }: Raised, onOpen: OnOpen | undefined): Promise<void> {
    if (!onOpen || isDecided(prompt)) return;
    const { engine } = this.#session;
    const view = { ...(await viewPrompt(await engine.read(), prompt)), replayed: joined };
    this.#announcing = (async () => onOpen(view))().catch((cause: unknown) =>
      engine.warn(
        new Error(`onOpen threw, and prompt ${prompt.id} stays open: ${toError(cause).message}`, { cause }),
      ),
    );
  }

  /** The prompt once it is decided, or as it is when patience runs out. */
  async read(patience: Patience): Promise<StoredPrompt> {
    if (isDecided(this.#prompt)) return this.#prompt;
    const stopCounting = this.#countAsHumanWait();
    try {
      return (this.#prompt = await this.#session.engine.until(this.#prompt, isDecided, patience));
    } finally {
      stopCounting();
    }
  }

  /** Time in the listener is the program's, not the human's, so the window opens after it. */
  #countAsHumanWait(): () => void {
    const { ledger, name } = this.#session;
    const open = () => ledger.openWindow(name, this.#prompt.snapshot.context.request.expiresInMs);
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
