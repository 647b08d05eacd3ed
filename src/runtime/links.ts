import { effectiveInputDigest } from '../machines/prompt-protocol.js';
import { link, type Link } from './engine/link.js';
import { findGrant, grantKind } from './grants/grant-kind.js';
import { promptKind } from './prompts/prompt-kind.js';
import { readEditedInput, readRequestedInput } from './prompts/prompt-payloads.js';

/** Every way in which one actor's news reaches another. */
export const links: Link[] = [
  link(promptKind, 'remembered', async ({ by, tool, scope, anyInput }, prompt, tx) => {
    const { context } = prompt.snapshot;
    const covers = {
      tool,
      session: scope === 'session' ? context.request.session : undefined,
      inputDigest: anyInput ? undefined : effectiveInputDigest(context),
    };
    // With two alike, revoking one would leave the other in force.
    if (await findGrant(tx, [covers])) return;
    const input = anyInput
      ? undefined
      : ((await readEditedInput(tx, prompt)) ?? (await readRequestedInput(tx, prompt)));
    await tx.create(grantKind, { id: prompt.id, input: covers, payloads: { input } }, { type: 'grant', by });
  }),
];
