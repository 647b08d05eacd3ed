// Puts what an agent waits for to the rules, the grants and the inbox, and hands the answer to its dialog.
import { isDeepStrictEqual } from 'node:util';
import type { Handraise, NoGoOutcome, RequestOptions, Session } from '../../index.js';
import { isShellTool, placeOf } from '../../internal.js';
import { excerpt } from '../../text/describe.js';
import { withoutPlace } from '../claude/judge-call.js';
import { tellModel } from '../tell-model.js';
import { placeFields, withFilePath } from './before-call.js';
import {
  textIn,
  type AgentCall,
  type AgentEvent,
  type AgentQuestion,
  type AgentRequest,
  type Reply,
} from './events.js';

/** The agent's side of one request. */
export interface Dialog {
  /** Rejects unless the reply was handed over. */
  send(reply: Reply): Promise<void>;
  /** Aborts when the agent no longer waits, as after an answer at its terminal. */
  closed: AbortSignal;
  close(): void;
}

export type Asking = Pick<RequestOptions, 'expiresIn' | 'signal' | 'onOpen' | 'meta'>;

/** Well within the limit on a title, in any script. */
const TITLE_CHARACTERS = 1000;

export function askHuman(
  session: Session,
  request: AgentEvent & AgentRequest,
  dialog: Dialog,
  asking: Asking,
): Promise<void> {
  return request.type === 'questions'
    ? askQuestions(session, request.questions, dialog, asking)
    : askPermission(session, request, dialog, asking);
}

/** The call as a prompt has it, in a session that reads it as one made in the agent's project. */
export function asPrompt(session: Session, event: AgentEvent & { call: AgentCall }) {
  const { tool, input } = event.call;
  const fixedFields = placeFields(event);
  const { description, ...rest } = input;
  const title = isShellTool(tool) ? textIn(description)?.trim() : undefined;
  const place = placeOf(event.cwd, event.startedIn, true);
  return {
    inPlace: session.readingCalls({ fixedFields, place, parse: input.filePath ? withFilePath : undefined }),
    request: {
      tool,
      title: excerpt(title || tool, TITLE_CHARACTERS),
      input: { ...(title ? rest : input), ...fixedFields },
    },
  };
}

/** For a call that a deny rule has stopped already. Asking puts that in the journal. */
export async function recordDenial(
  hr: Handraise,
  session: string,
  event: AgentEvent & { call: AgentCall },
  meta: object,
): Promise<void> {
  const { inPlace, request } = asPrompt(hr.session(session, { interactive: false }), event);
  await inPlace.ask({ ...request, meta, alwaysAsk: true });
}

async function askPermission(
  session: Session,
  event: AgentEvent & Exclude<AgentRequest, { type: 'questions' }>,
  dialog: Dialog,
  asking: Asking,
): Promise<void> {
  const { inPlace, request } = asPrompt(session, event);
  const isPlan = event.type === 'plan';
  // The human would not be shown a field that one of ours has replaced.
  if (Object.keys(placeFields(event)).some((name) => Object.hasOwn(event.call.input, name))) return;
  const needsHuman = isPlan || event.needsHuman;
  const shown = isPlan ? { title: 'Go ahead with this plan?', input: event.call.input } : {};

  // The call is the handing over, so an approval that no agent took is never `succeeded`.
  const outcome = await inPlace.guard(
    { ...asking, ...request, ...shown, key: null, alwaysAsk: needsHuman, rememberable: !needsHuman },
    async (input) => {
      if (isDeepStrictEqual(input, shown.input ?? request.input)) return dialog.send({ type: 'allow' });
      const edit = withoutPlace(input, placeFields(event));
      if (edit && !isPlan && event.takesEdit) return dialog.send({ type: 'allow', edit });
      const reason = `This call did not run, because a human wants it changed. Make it again as: ${JSON.stringify(edit ?? input)}`;
      await dialog.send({ type: 'deny', reason });
      throw new Error('The agent cannot run an edit, so it was told to make the call again with it.');
    },
  );
  // After any other end, the agent's own dialog stays.
  if (outcome.status !== 'denied') return;
  await dialog.send({
    type: 'deny',
    reason: isPlan ? refusal('The human wants another plan.', outcome) : tellModel(outcome),
  });
}

/** All are in the inbox at once. A denial of one, whose reason may be an answer in other words, ends them all. */
async function askQuestions(
  session: Session,
  questions: AgentQuestion[],
  dialog: Dialog,
  asking: Asking,
): Promise<void> {
  const unanswered = new AbortController();
  const signal = AbortSignal.any([unanswered.signal, dialog.closed]);
  const outcomes = await Promise.all(
    questions.map(async (question) => {
      const outcome = await askQuestion(session, question, { ...asking, signal });
      if (outcome.status !== 'answered') unanswered.abort();
      return outcome;
    }),
  );
  const answers = outcomes.flatMap((outcome, index) =>
    outcome.status === 'answered' ? [chosenIn(outcome.answer, questions[index])] : [],
  );
  if (answers.length === questions.length) return dialog.send({ type: 'answers', answers });

  const denial = outcomes.find((outcome): outcome is NoGoOutcome => outcome.status === 'denied');
  const given = outcomes.flatMap((outcome, index) =>
    outcome.status === 'answered'
      ? ` To "${questions[index]?.text}" they answered: ${chosenIn(outcome.answer, questions[index]).join(', ')}.`
      : [],
  );
  if (denial)
    await dialog.send({
      type: 'deny',
      reason: refusal('The human picked none of the options.', denial) + given.join(''),
    });
}

function askQuestion(session: Session, { text, options, takesSeveral }: AgentQuestion, asking: Asking) {
  const title = excerpt(text, TITLE_CHARACTERS);
  const lines = options.map(
    ({ label, description }, index) => `${index + 1}. ${label}${description ? `: ${description}` : ''}`,
  );
  const details = {
    ...(title !== text && { question: text }),
    ...((takesSeveral || options.some(({ description }) => description)) && { options: lines.join('\n') }),
  };
  const request = takesSeveral
    ? { ...asking, title: `${title} (Reply with any of the numbers, as in 1, 2.)` }
    : { ...asking, title, ...(options.length > 0 && { choices: options.map(({ label }) => label) }) };
  return Object.keys(details).length > 0
    ? session.questionAbout(details, request)
    : session.question(request);
}

function chosenIn(answer: string, question: AgentQuestion | undefined): string[] {
  const numbers = question?.takesSeveral ? answer.split(/[\s,]+/).filter(Boolean) : [];
  const labels = numbers.flatMap((number) => question?.options[Number(number) - 1]?.label ?? []);
  return labels.length > 0 && labels.length === numbers.length ? labels : [answer];
}

const refusal = (text: string, { reason }: NoGoOutcome) => (reason ? `${text} They say: ${reason}` : text);

/** Holds a turn that has ended until the human replies. Gives the reply, if there is one. */
export async function askForReply(
  session: Session,
  lastWords: string | undefined,
  asking: Asking,
): Promise<string | undefined> {
  const request = { ...asking, title: 'Its turn has ended. Reply to carry it on, or deny to let it stop.' };
  const outcome = await (lastWords
    ? session.questionAbout({ lastWords }, request)
    : session.question(request));
  return outcome.status === 'answered' ? outcome.answer : undefined;
}

/** Keeps a request in sight that only the agent's terminal can now answer. Gives the prompt's id. */
export async function pointToTerminal(
  session: Session,
  { tool, input }: AgentCall,
  asking: Asking,
): Promise<string> {
  const title = `It asks to use ${excerpt(tool, TITLE_CHARACTERS)}. Answer at its own terminal.`;
  return (await session.questionAbout(input, { ...asking, title, choices: ['Seen'], wait: 0 })).id;
}
