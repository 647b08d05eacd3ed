// Starts a job and supervises it, until a test kills this process.
import { open } from '../../src/index.js';
import { options, say } from '../support/inside-program.js';

const hr = await open({ home: options.home });
const pool = hr.jobs({ concurrency: 1 });
const jobs = [];
for (const spec of options.jobs) {
  jobs.push(await pool.start(spec.command ? spec : { ...spec, handler: () => new Promise(() => {}) }));
}
say({ runIds: jobs.map(({ runId }) => runId) });
say(await pool.all(jobs));
