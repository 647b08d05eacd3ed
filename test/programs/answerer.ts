// Answers one prompt, and says the receipt.
import { open } from '../../src/index.js';
import { options, reach, say } from '../support/inside-program.js';

const { home, id, verb, by } = options;
const hr = await open({ home });
const answering = hr.prompts[verb](id, { by });
reach('answerSent');
say(await answering);
reach('answerAcknowledged');
