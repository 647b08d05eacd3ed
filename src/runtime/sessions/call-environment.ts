import { InheritedChain } from '../inherited-chain.js';

/** How a guarded command's descendants learn which calls they are inside: `STORE/CALL`, comma-separated. */
const VARIABLE = 'HANDRAISE_GUARDED';

export const inheritedCalls = (storeId: string, env: Record<string, string | undefined>): InheritedChain =>
  new InheritedChain(VARIABLE, `${storeId}/`, env);
