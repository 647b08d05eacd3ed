// The part of the agents' hook that needs the store: it keeps the session up to date, and asks the human.
import { open, type Session } from '../../index.js';
import {
  askForReply,
  askHuman,
  pointToTerminal,
  recordDenial,
  type Asking,
} from '../../integrations/coding-agents/ask-human.js';
import { isRequest, type AgentEvent, type AgentRequest } from '../../integrations/coding-agents/events.js';
import {
  Handraise,
  isAway,
  placeOf,
  type AgentSession,
  type AgentSessions,
  type Location,
} from '../../internal.js';
import { excerpt } from '../../text/describe.js';
import { printJson } from '../output/print.js';
import { dispatchersRules, isDriven, workerSession } from '../session.js';
import { hookDialog, type HookDialog, type HookRun } from './hook-dialog.js';
import { WAITING_HOOK_SECONDS } from './hook-timeouts.js';
import { Marks } from './marks.js';

type Report = (event?: Parameters<AgentSessions['report']>[1]) => ReturnType<AgentSessions['report']>;

/** One event, with all that is needed to wait on a human for it. */
interface Waiter {
  session: Session;
  dialog: HookDialog;
  report: Report;
  wait: { id: string; isSubagents: boolean };
  meta: object;
}

const LAST_WORDS_CHARACTERS = 2000;
/** The agent stands still while an event is recorded, so a store that is locked or away gets no longer than this. */
const RECORDING_MS = 15_000;
const EXPIRES_IN_MS = (WAITING_HOOK_SECONDS - 60) * 1000;

export { readConfigLayer } from '../../internal.js';

/** For doctor: the hook has started, read the config and opened this store. */
export async function proveConnection(location: Location): Promise<void> {
  await (await open(location)).close();
  printJson({ store: location.store });
}

export async function followEvent(run: HookRun, event: AgentEvent, given?: HookDialog): Promise<void> {
  const { agent, location, pid, wait: id = `${process.pid}` } = run;
  const marks = new Marks(location.home, pid);
  const dialog = given ?? hookDialog(run, event, marks);
  const giveUp = setTimeout(() => process.exit(0), RECORDING_MS);
  let hr: Handraise | undefined;
  try {
    hr = await open({ ...location, config: { rules: dispatchersRules() }, onWarning() {} });
    const sessions = Handraise.agentSessionsOf(hr);
    const { project, repository, branch } = placeOf(event.cwd, event.startedIn, false);
    const running = { agent, conversation: event.conversation, pid, project, repository, branch };
    const report: Report = (news) => sessions.report(running, news);
    // A driven agent is at no desk, and the board shows what it does.
    if (isDriven() && event.type === 'call')
      return await recordDenial(hr, workerSession() ?? agent, event, { agent, project, branch });
    const known = await report(newsIn(event, id));
    if (!known) return;
    // A worker's prompts are its task's.
    const name = workerSession() ?? known.name;
    const meta = { agent, project, branch };
    const waiter = {
      session: hr.session(name),
      dialog,
      report,
      wait: { id, isSubagents: event.subagent !== undefined },
      meta,
    };

    if (event.type === 'call') await recordDenial(hr, name, event, meta);
    clearTimeout(giveUp);
    if (isRequest(event)) await answerRequest(waiter, event, () => run.wait !== undefined && !marks.has(id));
    else if (event.type === 'turnEnded' && event.canGoOn && isAway(location.home) && !workerSession())
      await holdTurn(waiter, event.lastWords, () => !isAway(location.home));
  } finally {
    dialog.close();
    if (isRequest(event) && !dialog.isLeftToTerminal?.()) marks.remove(id);
    if (event.type === 'turnEnded' || event.type === 'ended')
      marks.sweep({ ofSubagents: event.type === 'ended' });
    await hr?.close();
    clearTimeout(giveUp);
  }
}

async function answerRequest(
  waiter: Waiter,
  event: AgentEvent & AgentRequest,
  isOver: () => boolean,
): Promise<void> {
  const { session, dialog, meta } = waiter;
  const what = event.type === 'questions' ? 'answer' : 'permission';
  await whileWaiting(waiter, what, isOver, (asking) => askHuman(session, event, dialog, asking));
  if (!dialog.isLeftToTerminal?.()) return;
  await beginWait(
    waiter,
    'terminal',
    await pointToTerminal(session, event.call, { expiresIn: EXPIRES_IN_MS, meta }),
    isOver,
  );
}

function holdTurn(waiter: Waiter, lastWords: string | undefined, isOver: () => boolean): Promise<void> {
  return whileWaiting(waiter, 'reply', isOver, async (asking) => {
    const text = await askForReply(waiter.session, lastWords, asking);
    if (text === undefined) return;
    await waiter.report({ type: 'turnStarted' });
    await waiter.dialog.send({ type: 'tell', text: `The user replies, through handraise: ${text}` });
  });
}

type WaitingFor = NonNullable<AgentSession['waitingFor']>;

/** The session waits from when a prompt opens, which it does not if a rule or a grant answers. */
async function whileWaiting(
  waiter: Waiter,
  what: WaitingFor,
  isOver: () => boolean,
  ask: (asking: Asking) => Promise<void>,
): Promise<void> {
  const { dialog, meta, report, wait } = waiter;
  const reports: Promise<void>[] = [];
  const onOpen: Asking['onOpen'] = ({ id }) => {
    reports.push(beginWait(waiter, what, id, isOver));
    dialog.onAsked?.();
  };
  try {
    await ask({ expiresIn: EXPIRES_IN_MS, meta, signal: dialog.closed, onOpen });
  } finally {
    await Promise.allSettled(reports);
    if (reports.length > 0) await report({ type: 'waitEnded', id: wait.id });
  }
}

async function beginWait(
  { report, wait }: Waiter,
  what: WaitingFor,
  prompt: string,
  isOver: () => boolean,
): Promise<void> {
  await report({ type: 'waitBegan', wait: { ...wait, for: what, prompt } });
  // Whoever ended the wait before it was stored had nothing to withdraw.
  if (isOver()) await report({ type: 'waitEnded', id: wait.id });
}

function newsIn(event: AgentEvent, wait: string): Parameters<Report>[0] {
  switch (event.type) {
    case 'turnStarted':
    case 'ended':
      return event.subagent ? undefined : { type: event.type };
    case 'turnEnded':
      return {
        type: 'turnEnded',
        lastWords: event.lastWords && excerpt(event.lastWords, LAST_WORDS_CHARACTERS),
      };
    case 'dialog':
      return { type: 'waitBegan', wait: { id: wait, for: 'terminal' } };
    case 'callEnded':
      return { type: 'waitEnded', id: wait };
    case 'started':
    case 'call':
    case 'permission':
    case 'questions':
    case 'plan':
      return undefined;
  }
}

export async function askBesideCodex(run: HookRun, event: AgentEvent, onJoined: () => void): Promise<void> {
  const { joinCodexDialog } = await import('../../integrations/coding-agents/codex-server.js');
  const joined = isRequest(event) ? await joinCodexDialog(event, onJoined) : undefined;
  if (joined) await followEvent(run, joined.request, joined.dialog);
}
