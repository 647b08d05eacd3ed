import type { CommandPrefix, GrantCoverage } from '../machines/grant/machine.js';
import { effectiveInputDigest } from '../machines/prompt/protocol.js';
import { actorLinks } from './actors/actor-links.js';
import { sessionLinks } from './agents/session-links.js';
import { boardLinks } from './board/board-links.js';
import { conchKind, sendToConch, termsFor } from './conch/conch-kind.js';
import type { Config } from './config/config.js';
import { consumerLinks } from './consumers/consumer-links.js';
import { link, type Link } from './engine/link.js';
import { findGrant, grantedInputOf, grantedPrefixes, grantKind } from './prompts/grant-kind.js';
import { promptKind } from './prompts/prompt-kind.js';
import { readEffectiveInput } from './prompts/prompt-payloads.js';

/** Every way in which one actor's news reaches another. */
export const linksFor = (config: Config): Link[] => [
  ...boardLinks,
  ...sessionLinks,

  link(promptKind, 'remembered', async ({ by, tool, scope, anyInput }, prompt, tx) => {
    const { context } = prompt.snapshot;
    const { tenant } = context.request;
    const grant = (covers: GrantCoverage, input?: string) =>
      tx.create(grantKind, { id: prompt.id, input: covers, payloads: { input } }, { type: 'grant', by });
    // With two alike, revoking one would leave the other in force.
    if (scope === 'project') {
      const { offer: prefix } = context.request;
      if (!prefix) return;
      const isSame = ({ words, unsandboxed }: CommandPrefix) =>
        words.join(' ') === prefix.words.join(' ') && unsandboxed === prefix.unsandboxed;
      if (!(await grantedPrefixes(tx, { tool, tenant }, prefix.project)).some(isSame))
        await grant({ tool, tenant, prefix });
      return;
    }
    const input = anyInput ? undefined : await readEffectiveInput(tx, prompt);
    const granted = grantedInputOf(tool, input);
    const covers = {
      tool,
      session: scope === 'session' ? context.request.session : undefined,
      tenant: scope === 'session' ? undefined : tenant,
      inputDigest: anyInput ? undefined : (granted?.digest ?? effectiveInputDigest(context)),
    };
    if (!(await findGrant(tx, [covers]))) await grant(covers, granted?.text ?? input);
  }),

  link(promptKind, 'forgotten', async ({ by }, { id }, tx) => {
    const grant = await tx.get(grantKind, id);
    if (grant) await tx.send(grant, { type: 'revoke', by });
  }),

  link(promptKind, 'queued', ({ conch, process, turnToken }, { id, snapshot }, tx) => {
    const { session } = snapshot.context.request;
    const place = { ticket: id, kind: 'prompt', session, process, terms: termsFor(conch, config) } as const;
    return sendToConch(tx, conch, { type: 'promptQueued', place, token: turnToken });
  }),

  link(conchKind, 'floorGiven', ({ prompt, token }, _, tx) =>
    tx.sendTo({ kind: promptKind, id: prompt }, { type: 'floorGiven', token }),
  ),

  link(promptKind, 'opened', ({ conch, token }, { id, snapshot }, tx) => {
    const { expiresInMs } = snapshot.context.request;
    return sendToConch(tx, conch, { type: 'promptOpened', prompt: id, token, expiresInMs });
  }),

  link(promptKind, 'ended', ({ conch, token }, { id }, tx) =>
    sendToConch(tx, conch, { type: 'promptEnded', prompt: id, token }),
  ),

  ...actorLinks,
  ...consumerLinks,
];
