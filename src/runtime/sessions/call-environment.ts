import { InheritedChain } from '../inherited-chain.js';

/** How a guarded command's descendants learn which calls they are inside: `STORE/CALL`, comma-separated. */
export const CALLS_VARIABLE = 'HANDRAISE_GUARDED';

export const inheritedCalls = (storeId: string, env: Record<string, string | undefined>): InheritedChain =>
  new InheritedChain(CALLS_VARIABLE, `${storeId}/`, env);
