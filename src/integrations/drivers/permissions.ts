// Decides a worker's calls by the same rules, grants and inbox as those of an agent at the desk.
import { realpathSync } from 'node:fs';
import { open, type Handraise, type Rule } from '../../index.js';
import { configPathOf, loadConfig, loadPolicy, placeOf, toError, type Location } from '../../internal.js';
import { askHuman, recordDenial } from '../coding-agents/ask-human.js';
import { isOwnCall, objectionTo } from '../coding-agents/before-call.js';
import type { AgentCall, AgentRequest, Reply } from '../coding-agents/events.js';
import type { Transcript } from './transcript.js';

export interface PermissionsOptions {
  agent: string;
  workspace: string;
  session: string;
  location: Location;
  /** Those that the dispatcher's program has added to the config's. */
  rules: Rule[];
  /** The words that run handraise. */
  bin: string[];
  /** Aborts once the attempt is over. */
  over: AbortSignal;
  transcript: Transcript;
}

export type Request = AgentRequest & {
  /** Where the call is made, if not in the workspace itself. */
  cwd?: string | undefined;
  /** The call does nothing but write these files. */
  edits?: string[] | undefined;
  /** Aborts when the agent no longer waits. */
  withdrawn?: AbortSignal;
};

const UNANSWERED =
  'Nobody answered in time, so this call did not run. Do not repeat it or work around it. Do what you can without it, and end your turn: you will be told what the human decides.';
const OVER = 'Your work on this task is over, so this call did not run. End your turn now.';

const faultOf = (error: unknown): Reply => ({
  type: 'deny',
  reason: `handraise could not check this call, so it did not run. Do not work around it: block the task. ${toError(error).message}`,
});

export class Permissions {
  readonly #options: PermissionsOptions;

  constructor(options: PermissionsOptions) {
    this.#options = options;
  }

  /** For a call that the agent may not ask about. Gives nothing if it is the agent's to decide. Never throws. */
  async screen(call: AgentCall, cwd?: string): Promise<Reply | undefined> {
    const objection = await this.#objectionTo(call, cwd).catch(faultOf);
    if (objection?.type === 'deny')
      await this.#withRuntime((hr) =>
        recordDenial(hr, this.#options.session, { type: 'call', call, ...this.#place(cwd) }, this.#meta()),
      ).catch(() => {});
    return objection ?? (isOwnCall(call, this.#options.bin) ? { type: 'allow' } : undefined);
  }

  /** Calls `send` once, unless the agent has withdrawn the request. It waits for as long as the prompt lasts. */
  async answer(request: Request, send: (reply: Reply) => Promise<void>): Promise<void> {
    const { over } = this.#options;
    let isSent = false;
    const sendOnce = async (reply: Reply) => {
      if (isSent || request.withdrawn?.aborted) throw new Error('The agent no longer waited for the answer.');
      isSent = true;
      await send(reply);
    };
    const lastResort = await this.#decide(request, sendOnce).then(
      (): Reply => ({ type: 'deny', reason: over.aborted ? OVER : UNANSWERED }),
      faultOf,
    );
    if (!isSent && !request.withdrawn?.aborted) await send(lastResort);
  }

  async #decide(request: Request, send: (reply: Reply) => Promise<void>): Promise<void> {
    const { session, over, transcript } = this.#options;
    if (over.aborted) return;
    if (await this.#needsNoAnswer(request)) return send({ type: 'allow' });
    const signal = AbortSignal.any([over, ...(request.withdrawn ? [request.withdrawn] : [])]);
    await this.#withRuntime(async (hr) => {
      const opened: string[] = [];
      await askHuman(
        hr.session(session),
        { ...request, ...this.#place(request.cwd) },
        { send, closed: signal, close() {} },
        {
          signal,
          meta: this.#meta(),
          onOpen({ id }) {
            opened.push(id);
            transcript.note(`It waits for a human, as prompt ${id}.`);
          },
        },
      );
      for (const id of opened) {
        const { state, by } = (await hr.prompts.get(id)) ?? {};
        transcript.note(`Prompt ${id} is ${state === 'succeeded' ? `approved by ${by}` : state}.`);
      }
    });
  }

  async #needsNoAnswer(request: Request): Promise<boolean> {
    if (request.type !== 'permission' || request.needsHuman) return false;
    const { call, cwd, edits = [] } = request;
    const isFree = isOwnCall(call, this.#options.bin) || (await this.#areInWorkspace(edits));
    return isFree && !(await this.#objectionTo(call, cwd));
  }

  /** As for a rule, a link that leads out, `.git` and an agent's settings all count as outside. */
  async #areInWorkspace(paths: string[]): Promise<boolean> {
    if (paths.length === 0) return false;
    const { workspace, session } = this.#options;
    const place = { ...placeOf(workspace, workspace, true), project: realpathSync(workspace) };
    const anyEdit = await loadPolicy([{ allow: 'edit' }]);
    return anyEdit.judge('edit', { file_path: paths }, { place, session }).effect === 'allow';
  }

  async #objectionTo(call: AgentCall, cwd: string | undefined): Promise<Reply | undefined> {
    const { location, session, bin } = this.#options;
    const rules = [...(await loadConfig(configPathOf(location))).rules, ...this.#options.rules];
    return objectionTo({ type: 'call', call, ...this.#place(cwd) }, { rules, session, bin });
  }

  /** Opened for each request, so that a change to the config counts from the next call, as at the desk. */
  async #withRuntime(act: (hr: Handraise) => Promise<void>): Promise<void> {
    const { location, rules } = this.#options;
    const hr = await open({ ...location, config: { rules }, onWarning() {} });
    await act(hr).finally(() => hr.close());
  }

  #place(cwd: string | undefined) {
    const { workspace, session } = this.#options;
    return { conversation: session, cwd: cwd ?? workspace, startedIn: workspace };
  }

  #meta() {
    const { agent, workspace } = this.#options;
    const { project, branch } = placeOf(workspace, workspace, false);
    return { agent, project, branch };
  }
}
