import { parentPort } from 'node:worker_threads';
import { simulate, tell } from './simulate.js';

const services = { simulate, tell };

parentPort.on('message', ({ service, args }) => {
  void services[service](...args).then((answer) => parentPort.postMessage(answer));
});
