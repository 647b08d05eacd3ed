import { render } from 'preact';
import { startAlerts } from './alerts.js';
import { App } from './app.js';
import { stayConnected } from './live/connection.js';

stayConnected();
startAlerts();
render(<App />, document.body);
