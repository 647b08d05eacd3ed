import { open } from 'handraise';
import { askRound, guardRound } from './approval-rounds.js';
import { roundsPerSecond } from './rounds.js';

const [home = '', atOnce, verb, store = `${home}/handraise.db`] = process.argv.slice(2);
const hr = await open({ home, store });
const round = verb === 'guard' ? guardRound(hr) : askRound(hr);
console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
await hr.close();
