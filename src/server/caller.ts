import type { Identity, Person } from '../index.js';
import { Handraise, identityArgument, parseArgument, toError } from '../internal.js';
import { ApiError } from './api-error.js';
import { roleOf, type Tokens } from './tokens.js';

/** Who sends a request. */
export type Caller =
  /** Whoever has the home's shared token. They see and steer everything, and their name is only their word. */
  | { role: 'human' }
  | ({ role: 'person' } & Identity)
  /** With no `scope`, it has the home's token for agents, and may use any session or board. */
  | { role: 'agent'; name?: string; scope?: Person['agent'] };

/** Throws `unauthorized` for a stranger. A stream or a long poll asks again, so it must not read the body. */
export type Identify = (request: Request) => Promise<Caller>;

export const bearerOf = ({ headers }: Request): string | undefined =>
  /^Bearer +(\S+)$/i.exec(headers.get('Authorization') ?? '')?.[1];

/** By the home's two tokens, or one that the store knows. Nothing is cached, so a revocation holds at once. */
export function byToken(hr: Handraise, tokens: Tokens): Identify {
  return async (request) => {
    const token = bearerOf(request);
    if (token === undefined)
      throw new ApiError('unauthorized', 'Send a token, in the header `Authorization: Bearer TOKEN`.');
    const role = roleOf(token, tokens);
    if (role) return { role };
    const holder = await Handraise.holderOfToken(hr, token);
    if (holder?.agent) return { role: 'agent', name: holder.name, scope: holder.agent };
    if (holder) return { role: 'person', by: holder.name, groups: holder.groups };
    throw new ApiError(
      'unauthorized',
      'That is not a token of this server, or it has been revoked. "handraise people" makes personal ones, and the shared ones are in its environment, or in human.token and agent.token in its home.',
    );
  };
}

/** An app's user has more fields than these, and they are dropped. */
const signedInPerson = identityArgument.strip();

/** By the sign-in of the app that the handler is mounted in. The programmer hears of its faults, and the client does not. */
export function bySignIn(
  authenticate: (request: Request) => unknown,
  warn: (fault: Error) => void,
): Identify {
  return async (request) => {
    try {
      const person = await authenticate(request);
      if (person) return { role: 'person', ...parseArgument(signedInPerson, person, 'what it gave') };
    } catch (thrown) {
      const cause = toError(thrown);
      warn(new Error(`authenticate failed, so the request was refused: ${cause.message}`, { cause }));
    }
    throw new ApiError('unauthorized', 'Nobody is signed in. Sign in to the app, and try again.');
  };
}
