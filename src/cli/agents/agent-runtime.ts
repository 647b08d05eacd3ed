// The way from the agents' hook, which is built apart, into the command line's own chunks. The bundler would put
// whatever an entry point imports directly into every start of the command line.
export const load = () => import('./follow-event.js');
