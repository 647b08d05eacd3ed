import { render } from 'preact';
import { App } from './app.js';
import { drawAttention } from './attention.js';
import { stayConnected } from './live/connection.js';

stayConnected();
drawAttention();
render(<App />, document.body);
