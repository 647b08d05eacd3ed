export { startChat } from './start.js';
