import { storeContract } from '../store/contract.js';
import { memoryStore } from './memory-store.js';

storeContract(() => memoryStore, { hasUpkeep: false });
