#!/usr/bin/env node
import { reportFailure } from './failure.js';
import { surviveHangUp } from './hang-up.js';
import { watchOutput } from './output.js';
import { createProgram } from './program.js';

watchOutput();
surviveHangUp();
// The process is left to end by itself: `process.exit` would cut output that a pipe has not yet taken.
await createProgram().parseAsync().catch(reportFailure);
