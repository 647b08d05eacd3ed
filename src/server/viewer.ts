import type { Context } from 'hono';
import { endedPrompt, endedTask, isHandover, type EndedItem } from '../dashboard/view/ended-item.js';
import { detailOf, rowOf, type ItemDetail } from '../dashboard/view/inbox-item.js';
import { PAGE_SIZE, pageOf, type Page } from '../dashboard/view/page.js';
import type {
  Grant,
  Identity,
  InboxItem,
  JournalEvent,
  Prompt,
  PromptFilter,
  PromptReceipt,
} from '../index.js';
import { Handraise, type PersonalPrompts } from '../internal.js';
import type { Authenticated } from './access.js';

const NOT_THEIRS: PromptReceipt = { status: 'forbidden', reason: 'This is for somebody else to answer.' };

export function viewerOf(hr: Handraise, c: Context<Authenticated>): Viewer {
  const caller = c.get('caller');
  return new Viewer(hr, caller.role === 'person' ? { by: caller.by, groups: caller.groups } : undefined);
}

/**
 * The store as one human may see it. Every route that a person can reach reads through here, and what is hidden from
 * them looks like what does not exist. With no person, it is the shared token's, and hides nothing.
 */
export class Viewer {
  readonly person: Identity | undefined;
  readonly #hr: Handraise;
  readonly #theirs: PersonalPrompts | undefined;

  constructor(hr: Handraise, person?: Identity) {
    this.person = person;
    this.#hr = hr;
    this.#theirs = person && Handraise.promptsOf(hr, person);
  }

  inbox(limit?: number): Promise<InboxItem[]> {
    return this.#hr.inbox({ limit, for: this.person });
  }

  prompts(filter: PromptFilter): Promise<Prompt[]> {
    return (this.#theirs ?? this.#hr.prompts).list(filter);
  }

  async seesPrompt(id: string): Promise<boolean> {
    return !this.#theirs || (await this.#theirs.standingOf(id))?.isVisible === true;
  }

  async prompt(id: string): Promise<Prompt | undefined> {
    return (await this.seesPrompt(id)) ? this.#hr.prompts.get(id) : undefined;
  }

  /** Nothing, unless it is in their inbox. */
  async inboxPrompt(id: string): Promise<Prompt | undefined> {
    const prompt = (await this.#isWaiting(id)) ? await this.#hr.prompts.get(id) : undefined;
    return prompt && rowOf(prompt) && prompt;
  }

  /** Where there are approvers or a tenant, a stranger's answer goes to the chart too, so that the record has it. */
  async answer(id: string, send: () => Promise<PromptReceipt>): Promise<PromptReceipt> {
    if (!this.#theirs) return send();
    const standing = await this.#theirs.standingOf(id);
    if (!standing) return { status: 'notFound' };
    if (standing.isOffLimits) return NOT_THEIRS;
    const receipt = await send();
    // The chart's reason would tell a stranger who the approvers are.
    return standing.isVisible || (await this.seesPrompt(id)) ? receipt : NOT_THEIRS;
  }

  /** A task names no approvers, so it is any person's for as long as it is in the inbox. */
  async seesTask(board: string, id: string): Promise<boolean> {
    return !this.#theirs || (await this.inboxTask(board, id)) !== undefined;
  }

  async inboxTask(board: string | undefined, id: string): Promise<InboxItem | undefined> {
    const task = this.#getsTasks ? await this.#hr.board(board).get(id) : undefined;
    const item = task && { kind: 'task' as const, ...task };
    return item && rowOf(item) && item;
  }

  async detail(id: string): Promise<ItemDetail | undefined> {
    const detail = await detailOf(this.#hr, id);
    if (!detail || !this.#theirs) return detail;
    const { item, row, missed } = detail;
    if (item.kind !== 'task')
      return (await this.seesPrompt(id))
        ? { item, row: (await this.#isWaiting(id)) ? row : undefined }
        : undefined;
    if (!row || !this.#getsTasks) return undefined;
    return { ...detail, missed: missed && (await this.seesPrompt(missed.id)) ? missed : undefined };
  }

  /** What became of an item. Of a task, a person gets only its reviews and blocks. */
  async ended(id: string): Promise<EndedItem | undefined> {
    const detail = await this.detail(id);
    if (detail && detail.item.kind !== 'task') return endedPrompt(this.#hr, detail);
    return this.#getsTasks ? endedTask(this.#hr, id, detail) : undefined;
  }

  /** A person's are those that they gave. */
  async grants(): Promise<Grant[]> {
    return (await this.#hr.grants.list()).filter(({ by }) => !this.person || by === this.person.by);
  }

  async pageOfGrants(after?: number): Promise<Page<Grant>> {
    const found = await this.#hr.grants.listPart({ after, limit: PAGE_SIZE + 1, by: this.person?.by });
    return pageOf(found, PAGE_SIZE, ({ seq }) => seq);
  }

  /** Those of the events that they may hear of. */
  async among(events: JournalEvent[]): Promise<JournalEvent[]> {
    if (!this.#theirs) return events;
    const ids = [...new Set(events.filter(({ kind }) => kind === 'prompt').map(({ id }) => id))];
    const seen = new Set(await Promise.all(ids.map(async (id) => (await this.seesPrompt(id)) && id)));
    return events.filter((event) =>
      event.kind === 'prompt'
        ? seen.has(event.id)
        : event.kind === 'task' && this.#getsTasks && isHandover(event),
    );
  }

  get #getsTasks(): boolean {
    return this.#theirs?.getsTheRest ?? true;
  }

  async #isWaiting(id: string): Promise<boolean> {
    return !this.#theirs || (await this.#theirs.standingOf(id))?.isWaiting === true;
  }
}
