import { defineConfig } from 'vitest/config';
import { faults } from './faults.js';
import { patch } from './patch.js';

export default defineConfig({ plugins: [patch(faults[process.env.FAULT])], test: { pool: 'threads' } });
