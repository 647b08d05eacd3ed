#!/usr/bin/env node
import { cacheCompiledCode } from './compile-cache.js';
import { reportFailure } from './failure.js';
import { surviveHangUp } from './hang-up.js';
import { watchOutput } from './output.js';
import { createProgram } from './program.js';

cacheCompiledCode(import.meta.url);
watchOutput();
surviveHangUp();
// The process is left to end by itself: `process.exit` would cut output that a pipe has not yet taken.
await createProgram().parseAsync().catch(reportFailure);
