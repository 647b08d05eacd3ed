// Asks once, and waits. It reads no input, so only the wait can keep it alive.
import { open } from '../../src/index.js';
import { options, say } from '../support/inside-program.js';

const hr = await open({ home: options.home });
const prompt = await hr.session('agent').raise({ title: 'Deploy?', key: 'deploy' });
// This timer holds nothing open. It fires only in a process that something else keeps alive.
setTimeout(() => say({ waitingOn: prompt.id }), 100).unref();
say(await prompt.decision());
