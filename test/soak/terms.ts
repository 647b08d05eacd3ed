import { termsFor } from '../workload/terms.js';

export const terms = termsFor({ beatMs: 50, patience: 100, treesPerEra: 12 });
