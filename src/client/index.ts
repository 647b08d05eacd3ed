export { createClient, type Client } from './client.js';
export { HttpError, type ClientOptions } from './connection.js';
export type { InboxState, LiveInbox, LiveInboxOptions } from './live-inbox.js';
