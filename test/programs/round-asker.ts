// Asks one prompt after another, and says what each came to.
import { open } from '../../src/index.js';
import { options } from '../support/inside-program.js';

const hr = await open({ home: options.home });
const session = hr.session('agent');
const outcomes = [];
for (let round = 0; round < options.rounds; round++) {
  const { status, by } = await session.ask({ title: String(round), key: round });
  outcomes.push(`${status} by ${by}`);
}
console.log(JSON.stringify(outcomes));
