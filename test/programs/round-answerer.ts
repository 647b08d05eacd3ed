// Approves even rounds and denies odd ones, as soon as it hears of them. Each answer is signed with its round.
import { filter, mergeMap, take } from 'rxjs';
import { open } from '../../src/index.js';
import { options } from '../support/inside-program.js';

const hr = await open({ home: options.home });
const answer = ({ id, title }) => hr.prompts[title % 2 ? 'deny' : 'approve'](id, { by: `round ${title}` });

hr.events({ after: 0 })
  .pipe(
    filter(({ event }) => event === 'raise'),
    take(options.rounds),
    mergeMap(answer),
  )
  .subscribe();
