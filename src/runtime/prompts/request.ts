import * as z from 'zod';
import {
  durationArgument,
  nameArgument,
  namedArgument,
  parseArgument,
  textArgument,
} from '../../base/arguments.js';
import { durationMs, storedDurationMs, type Duration } from '../../base/duration.js';
import { schemaArgument, toSchemaText } from '../../base/json-schema.js';
import { digestOf, toJsonText } from '../../base/json-text.js';
import { checkSize, limits } from '../../base/limits.js';
import type { PromptRequest, Terms } from '../../machines/prompt/protocol.js';
import type { Config } from '../config/config.js';
import { approversSchema, storedApprovers, type Approvers } from '../config/policy/approvers.js';
import { NO_INPUT_DIGEST, type PromptPayloads } from './prompt-payloads.js';
import type { Prompt } from './prompt-view.js';

/** Names a request within its session, such as `[turn, callId]`. */
export type RequestKey = string | number | readonly (string | number)[];

/** `replayed` is true when the prompt was already there, as after a restart. */
export type OnOpen = (prompt: Prompt & { replayed: boolean }) => unknown;

export interface RequestOptions {
  /** The same key, tool and input find the same prompt again. With no key, every request is new. */
  key?: RequestKey | null;
  /** How long the human has. It is stored, and asking again does not move it. */
  expiresIn?: Duration;
  /** Opens a new prompt if the one that this request finds has expired. */
  renew?: boolean;
  /** How long this caller waits before it leaves with `pending`. The prompt stays. */
  wait?: Duration;
  /** Withdraws the prompt, and an approval of it that has not been used. */
  signal?: AbortSignal | undefined;
  /** Asks only once the session has this conch, and keeps everyone else silent until the prompt ends. */
  conch?: string | { name: string };
  /** Called once the prompt is stored and waits for a human. It may answer the prompt itself. */
  onOpen?: OnOpen;
  /** Any JSON for your own use. It is stored and listed, and is no part of the prompt's identity. */
  meta?: unknown;
  /** Who may answer, and how many of them must. No allow rule or grant then does. */
  approvers?: Approvers;
  /** The person on whose behalf it is asked. Where there are approvers, they cannot answer it. */
  requester?: string;
}

export interface AskRequest<Input = unknown> extends RequestOptions {
  title: string;
  /** What rules and grants match. A request with no tool always asks. */
  tool?: string;
  /** Plain JSON. */
  input?: Input;
  /** A JSON Schema that a human's edit of the input must fit. */
  schema?: object;
  /** Asks a human even where a rule or a remembered approval would allow it. Deny rules still apply. */
  alwaysAsk?: boolean;
  /** With `false`, the human's approval covers this request alone, and cannot be remembered. */
  rememberable?: boolean;
  /** With `false`, the input is approved as it is or not at all. */
  editable?: boolean;
}

export interface GuardRequest<Input = unknown> extends Omit<AskRequest<Input>, 'title' | 'tool' | 'key'> {
  tool: string;
  /** What makes two calls the same call. `null` gives up running once across retries and restarts. */
  key: RequestKey | null;
  /** By default, the tool's name. */
  title?: string;
  /** How long an approval stays good while nobody runs the call. By default, the config's `prompts.lapsesIn`. */
  lapsesIn?: Duration;
}

export interface QuestionRequest<Choice extends string = string> extends RequestOptions {
  title: string;
  /** Without them, any text that is not blank is an answer. */
  choices?: readonly Choice[];
}

/** @internal A request that has been checked and fixed as text. */
export interface PreparedRequest extends Pick<RequestOptions, 'renew' | 'wait' | 'signal' | 'onOpen'> {
  stored: PromptRequest;
  /** Absent if any answer will do. */
  terms?: Terms;
  /** It has no `expiresIn` of its own. */
  hasDefaultExpiry?: boolean;
  payloads: PromptPayloads;
}

const keyPart = z.union([z.string(), z.number()]);

/** @internal */
export const keyArgument = z.union(
  [z.string().min(1, 'must not be empty'), z.number(), z.array(keyPart).min(1, 'must not be empty')],
  'must be a string, a number or an array of them, such as [turn, callId], or null to make every request new',
);

/** @internal */
export const requestOptions = z.strictObject({
  key: keyArgument.nullish(),
  expiresIn: durationArgument.optional(),
  renew: z.boolean().optional(),
  wait: durationArgument.optional(),
  conch: namedArgument('conch').optional(),
  signal: z.instanceof(AbortSignal).optional(),
  onOpen: z.custom<OnOpen>((value) => typeof value === 'function', 'must be a function').optional(),
  meta: z.unknown().optional(),
  approvers: approversSchema.optional(),
  requester: nameArgument.optional(),
});

const askRequest = requestOptions.extend({
  title: textArgument,
  tool: nameArgument.optional(),
  input: z.unknown().optional(),
  schema: schemaArgument.optional(),
  alwaysAsk: z.boolean().optional(),
  rememberable: z.boolean().optional(),
  editable: z.boolean().optional(),
});

const requests = {
  ask: askRequest,
  guard: askRequest
    .extend({
      title: textArgument.optional(),
      tool: nameArgument,
      key: keyArgument.nullable(),
      lapsesIn: durationArgument.optional(),
    })
    .transform(({ title, ...request }) => ({ ...request, title: title ?? request.tool })),
  question: requestOptions.extend({ title: textArgument, choices: z.array(textArgument).min(1).optional() }),
};

type CheckedRequest = z.output<typeof askRequest> & { choices?: string[]; lapsesIn?: Duration };

/** @internal */
export function prepareRequest(
  kind: PromptRequest['kind'],
  session: string,
  request: unknown,
  { prompts: defaults, conch: conchDefaults }: Config,
  { anyInput = false } = {},
): PreparedRequest {
  const checked = parseArgument<CheckedRequest>(requests[kind], request, 'request');
  const { title, tool, key, choices, expiresIn, lapsesIn, renew, wait, signal, onOpen, conch } = checked;
  const expiresInMs =
    expiresIn === undefined ? defaults.expiresInMs : storedDurationMs(expiresIn, 'expiresIn');
  const input = checked.input === undefined ? undefined : toJsonText(checked.input, 'input');
  const inputDigest = input?.digest ?? NO_INPUT_DIGEST;
  const choicesText = choices && listText(choices, 'the choices');
  const keyText = key === undefined || key === null ? undefined : listText(key, 'a key');

  return {
    stored: {
      kind,
      session,
      tenant: tenantOf(session, defaults.tenantSeparator),
      identity:
        keyText &&
        digestOf(JSON.stringify([kind, session, keyText, tool, anyInput || inputDigest, choicesText])),
      title: checkSize(title, limits.titleBytes, 'a title'),
      tool,
      inputDigest,
      choices,
      expiresInMs,
      lapsesInMs: lapsesIn === undefined ? defaults.lapsesInMs : storedDurationMs(lapsesIn, 'lapsesIn'),
      notRunAfterMs: kind === 'guard' ? defaults.notRunAfterMs : undefined,
      leaseMs: defaults.leaseMs,
      rememberable: checked.rememberable === false ? false : undefined,
      // A prompt that may wait all night for an answer may wait that long behind another.
      conch:
        conch === undefined
          ? undefined
          : { name: conch, waitMs: Math.max(conchDefaults.waitMs, expiresInMs) },
    },
    payloads: {
      input: input?.text,
      schema: checked.schema && toSchemaText(checked.schema, 'schema'),
      meta:
        checked.meta === undefined
          ? undefined
          : toJsonText(checked.meta, 'meta', { dropUndefinedFields: true }).text,
    },
    terms: termsIn(checked),
    hasDefaultExpiry: expiresIn === undefined,
    renew,
    wait: wait === undefined ? undefined : durationMs(wait, 'wait'),
    signal,
    onOpen,
  };
}

function tenantOf(session: string, separator: string | undefined): string | undefined {
  const end = separator === undefined ? -1 : session.indexOf(separator);
  return end === -1 ? undefined : session.slice(0, end);
}

function termsIn({
  approvers,
  requester,
  editable,
  rememberable,
  alwaysAsk,
}: CheckedRequest): Terms | undefined {
  if (!approvers && requester === undefined && editable !== false && rememberable !== false && !alwaysAsk)
    return undefined;
  return {
    approvers: approvers && [storedApprovers(approvers)],
    requesters: requester === undefined ? undefined : [requester],
    editable: editable === false ? false : undefined,
    rememberable: rememberable === false ? false : undefined,
    alwaysAsk,
  };
}

/** The limit is on what the caller wrote, and not on the quotes and escapes that JSON adds. */
function listText(parts: RequestKey, name: string): string {
  checkSize([parts].flat().join(''), limits.textBytes, name);
  return JSON.stringify(parts);
}
