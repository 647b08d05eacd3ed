// What a command loads once it needs the store. Loading `index.ts` itself that way would put all of it in every start.
export { doctor, open } from '../index.js';
export { Handraise, systemPorts } from '../internal.js';
