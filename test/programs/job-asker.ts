// Runs as a job's command: it reports, asks a human, and tries to answer for them.
import { open } from '../../src/index.js';
import { say } from '../support/inside-program.js';

const hr = await open();
await hr.currentJob().progress('asking');
const prompt = await hr.session('worker').raise({ title: 'Deploy?', expiresIn: '1h' });
const refusal = await hr.prompts.approve(prompt.id).catch((error) => error.code);
say({ refusal, status: (await prompt.decision()).status });
