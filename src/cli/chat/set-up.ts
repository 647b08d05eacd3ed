import { openPlatform, runBot } from '../../integrations/chat/bot.js';
import type { Platform, Speaker } from '../../integrations/chat/platform.js';
import {
  configPathOf,
  Handraise,
  PLATFORMS,
  randomId,
  toError,
  WaitLimit,
  type BotToken,
  type BotTokenName,
  type Bots,
  type PlatformName,
} from '../../internal.js';
import { EXIT, onStopSignal, Refusal } from '../exit.js';
import { editSettings } from '../hook/settings-file.js';
import { pasteableLine, type Invocation } from '../invocation.js';
import { note, print, printJson } from '../output/print.js';
import { addFirstChannel, channelLines } from './add-channel.js';
import { askSecret } from './ask-secret.js';
import { SLACK_MANIFEST, STEPS } from './steps.js';

export interface SetUpFlags {
  person?: string;
  wait?: number;
  manifest?: boolean;
}

const WAIT_MS = 10 * 60_000;
const NEVER = new AbortController().signal;

export async function setUp(invocation: Invocation, name: PlatformName, flags: SetUpFlags): Promise<number> {
  if (flags.manifest) {
    printJson(SLACK_MANIFEST, { oneLine: false });
    return EXIT.done;
  }
  const { hr, json } = invocation;
  const { person = process.env.USER || process.env.USERNAME, wait = WAIT_MS } = flags;
  if (!person) throw new Refusal('Say whose account it is, with --person NAME.');
  const say = (...lines: string[]) => (json ? note(...lines) : print(lines.map((line) => [line])));
  const bots = await Handraise.botsOf(hr);

  const opened = await openChecked(bots, name, say);
  if (!opened) return EXIT.cancelled;
  const { platform, bot } = opened;
  // Anybody can write to a bot. Only whoever sees this screen has the code.
  const code = randomId();
  say(`${PLATFORMS[name]} knows the bot as @${bot}.`, '', ...STEPS[name].toSendCode(bot, code), '');

  const stopping = new AbortController();
  const releaseSignals = onStopSignal(() => stopping.abort());
  const waitLimit = WaitLimit.of(bots.clock, { wait, signal: stopping.signal });
  const speaker = await hear(hr, bots, platform, code, waitLimit).finally(releaseSignals);
  if (!speaker) {
    note('No message with that code came. Run this again for a new code.');
    return stopping.signal.aborted ? EXIT.cancelled : EXIT.timedOut;
  }

  const linked = await link(hr, person, name, speaker.user);
  say(`${linked} answers as the ${PLATFORMS[name]} user ${speaker.user}.`);
  say(...(await settleChannel(invocation, bots, platform, speaker.chat, linked)));
  if (json) printJson({ bot, person: linked, ...speaker });
  return EXIT.done;
}

const asRefusal = (error: unknown) => Promise.reject(new Refusal(toError(error).message));

/** Asks for the tokens that are missing, and saves them only once the platform has taken them. */
async function openChecked(bots: Bots, name: PlatformName, say: (...lines: string[]) => void) {
  const missing = [];
  for (const step of STEPS[name].tokens) {
    const token = await bots.token(step.name);
    if (token.value === undefined) missing.push({ ...step, token });
  }
  if (missing.length > 0) say(...STEPS[name].toMakeBot, '');
  if (missing.length > 0 && !process.stdin.isTTY) {
    throw new Refusal(
      'Then run this again, on a terminal or with:',
      missing.map(({ label, token }) => `${label}: in ${token.variable}, or in ${token.file}`),
    );
  }

  const typed = new Map<BotTokenName, BotToken>();
  for (const { name: which, label, token } of missing) {
    const value = await askSecret(label);
    if (value === undefined) return undefined;
    typed.set(which, { ...token, source: 'what you typed', value });
  }
  const token = async (which: BotTokenName) => typed.get(which) ?? bots.token(which);
  const platform = await openPlatform(name, { config: bots.config, token });
  const bot = await platform.check(NEVER).catch(asRefusal);
  for (const { file, value } of typed.values()) {
    await editSettings(file, () => `${value}\n`, { newMode: 0o600 });
    say(`Saved in ${file}.`);
  }
  return { platform, bot };
}

/** It runs the bot meanwhile, so that presses still count while `serve` stands by. */
async function hear(hr: Handraise, bots: Bots, platform: Platform, code: string, waitLimit: WaitLimit) {
  let stopped: Promise<void> | undefined;
  const speaker = await waitLimit.wait<Speaker>((resolve) => {
    const listener = runBot(hr, bots, platform, {
      async onGreeting(from, words) {
        if (words.toLowerCase() !== code) return undefined;
        resolve(from);
        return 'The set-up has heard you.';
      },
    });
    return () => void (stopped = listener.stop());
  });
  await stopped;
  return speaker;
}

/** Gives the name as the store has it. */
async function link(hr: Handraise, person: string, platform: PlatformName, user: string): Promise<string> {
  const account = { [platform]: user };
  const { status } = await hr.people.update(person, account);
  if (status === 'notFound' && (await hr.people.add(person, account)).status === 'exists')
    throw new Refusal(`${person} is an agent's token. Name a person, with --person.`);
  return (await hr.people.get(person))?.name ?? person;
}

/** Only a platform's first channel is added: a later person's own chat must not get everybody's items unasked. */
async function settleChannel(
  { location }: Invocation,
  bots: Bots,
  platform: Platform,
  chat: string,
  person: string,
) {
  const { channels } = bots.config[platform.name];
  const path = configPathOf(location);
  if (channels.some(({ id }) => id === chat)) return [`The chat ${chat} already gets the inbox.`];
  if (channels.length === 0) {
    const card = {
      headline: 'handraise is set up',
      preview: '',
      status: `${person} can answer here.`,
      buttons: [],
    };
    await platform.post(chat, card, NEVER).catch(asRefusal);
    if (await addFirstChannel(path, platform.name, chat))
      return [
        `Added the chat ${chat} to ${path}.`,
        `Now start, or restart: ${pasteableLine(location, 'serve')}`,
      ];
  }
  return [`For this chat to get the inbox, add it to ${path}:`, '', ...channelLines(platform.name, chat)];
}
