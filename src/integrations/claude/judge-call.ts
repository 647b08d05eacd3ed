import { hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { AskRequest, GuardOutcome, Session } from '../../index.js';
import { placeOf, toError, type Policy } from '../../internal.js';
import { excerpt, isRecord } from '../../text/describe.js';
import { tellModel, tellModelOfEdit } from '../tell-model.js';

type ToolInput = Record<string, unknown>;

/** A call that Claude Code is about to run. */
export interface HostCall {
  tool: string;
  input: ToolInput;
  cwd: string;
  /** Where Claude Code was started, if that is known. */
  startedIn?: string | undefined;
  /** All that the host says about which call this is. */
  key: readonly string[];
  /** The host's reasons for asking, which the human is shown. */
  why?: readonly string[];
}

export type Verdict =
  /** `edit` tells the model that a human changed the input. */
  { allowed: true; input: ToolInput; reason: string; edit?: string } | { allowed: false; reason: string };

interface JudgeOptions extends Pick<
  AskRequest,
  'expiresIn' | 'conch' | 'onOpen' | 'meta' | 'signal' | 'alwaysAsk' | 'rememberable'
> {
  /** The session's rules. What they allow has no approval to spend, which saves two commits of three. */
  policy?: Policy;
  /** The host has had a result for every earlier call, as when each has a process of its own. */
  hostHasEveryDenial?: true;
}

const TITLE_CHARACTERS = 200;
/** Past this many equal calls with one id, a prompt is no longer found again after a restart. */
const MOST_REUSES = 100;
const MOST_REPORTED_DENIALS = 10_000;

/** The prompts whose denial this process has passed on. The store cannot show that. */
const reportedDenials = new Set<string>();

export const faultVerdict = (error: unknown): Verdict => ({
  allowed: false,
  reason: `handraise could not check this call, so it did not run. Tell the user, and do not work around it. ${toError(error).message}`,
});

export async function judgeCall(
  session: Session,
  call: HostCall,
  { policy, ...options }: JudgeOptions,
): Promise<Verdict> {
  // Beside the tool's own fields, where rules look. Many tools have a `host` or a `cwd` of their own.
  const place = { _cwd: call.cwd, _host: hostname() };
  const taken = Object.keys(place).find((name) => Object.hasOwn(call.input, name));
  if (taken)
    return { allowed: false, reason: `This call did not run: handraise reserves the field ${taken}.` };

  const { tool } = call;
  const { title = tool, input } = splitTitle(call);
  const request = { tool, title: withReasons(title, call), input: { ...input, ...place } };
  // An edit may leave the two fields out, and a rule that names them must still apply.
  const reading = { fixedFields: place, place: placeOf(call.cwd, call.startedIn ?? call.cwd, false) };
  const inPlace = session.readingCalls(reading);
  if (
    policy?.judge(tool, request.input, { session: session.name, place: reading.place }).effect === 'allow'
  ) {
    const ruling = await inPlace.ask({ ...request, signal: options.signal });
    if (ruling.status !== 'approved') return { allowed: false, reason: tellModel(ruling) };
    return { allowed: true, input: call.input, reason: approvalOf(ruling) };
  }

  // An edit that the host cannot run fails the prompt, so that the store says what the host is told.
  const outcome = await spendApproval(inPlace, call.key, { ...options, ...request }, (approved) => {
    if (!isDeepStrictEqual(approved, request.input) && !withoutPlace(approved, place))
      throw new Error(unusableEdit(approved));
  });
  if (outcome.status === 'failed') return { allowed: false, reason: outcome.error.message };
  if (outcome.status !== 'succeeded') return { allowed: false, reason: tellModel(outcome) };

  const reason = approvalOf(outcome);
  if (outcome.editedInput === undefined) return { allowed: true, input: call.input, reason };
  const edited = withoutPlace(outcome.editedInput, place);
  return edited
    ? { allowed: true, input: edited, reason, edit: tellModelOfEdit(edited) }
    : { allowed: false, reason: unusableEdit(outcome.editedInput) };
}

function unusableEdit(edit: unknown): string {
  return `This call did not run, because the human's edit cannot be used: it must be an object with at least one field, in the same folder and on the same host. It was: ${JSON.stringify(edit)}`;
}

function approvalOf({ id, by = 'a human' }: { id: string; by?: string }): string {
  return `Approved by ${by}, as handraise prompt ${id}.`;
}

function withReasons(title: string, { why = [] }: HostCall): string {
  const reasons = why.map((reason) => excerpt(reason, TITLE_CHARACTERS)).join(' · ');
  return reasons ? `${title} (Claude Code asks: ${reasons})` : title;
}

/** Bash's `description` is worded anew for each call, so a remembered approval that held it would never match. */
function splitTitle({ tool, input }: HostCall): { title?: string; input: ToolInput } {
  const { description, ...rest } = input;
  if (tool !== 'Bash' || typeof description !== 'string') return { input };
  return { title: description.trim().slice(0, TITLE_CHARACTERS) || undefined, input: rest };
}

/**
 * The host may reuse a call's id and gives no turn, so equal calls are counted. Guarding a mere check marks
 * an approval as used, and one that the host cannot use as failed. The first unused one is this call's, whether it is new or waited through a restart.
 */
async function spendApproval(
  session: Session,
  key: HostCall['key'],
  { onOpen, hostHasEveryDenial, ...request }: JudgeOptions & AskRequest & { tool: string },
  checkInput: (approved: unknown) => void,
): Promise<GuardOutcome> {
  const isSpent = ({ status, id }: GuardOutcome) =>
    status === 'denied'
      ? hostHasEveryDenial || reportedDenials.has(id)
      : status === 'succeeded' || status === 'failed' || status === 'unknown';

  for (let reuse = 0; ; reuse++) {
    // Two hooks on one call wait on one prompt, and both pass its answer on.
    let hasWaited = false;
    const outcome = await session.guard(
      {
        ...request,
        key: reuse < MOST_REUSES ? [...key, reuse] : null,
        renew: true,
        onOpen(prompt) {
          hasWaited = true;
          return onOpen?.(prompt);
        },
      },
      checkInput,
    );
    if (outcome.replayed && !hasWaited && isSpent(outcome)) continue;
    if (reportedDenials.size >= MOST_REPORTED_DENIALS) reportedDenials.clear();
    if (outcome.status === 'denied') reportedDenials.add(outcome.id);
    return outcome;
  }
}

/** Gives nothing for an edit that the host would ignore: it cannot move a call, and takes `{}` for no edit. */
export function withoutPlace(edit: unknown, place: { _cwd: string; _host: string }): ToolInput | undefined {
  if (!isRecord(edit)) return undefined;
  const { _cwd = place._cwd, _host = place._host, ...input } = edit;
  return _cwd === place._cwd && _host === place._host && Object.keys(input).length > 0 ? input : undefined;
}
