// Does one errand, and then nothing: it never calls `process.exit`.
import { firstValueFrom } from 'rxjs';
import { open } from '../../src/index.js';
import { options } from '../support/inside-program.js';

const hr = await open({ home: options.home });
const session = hr.session('agent');
// Far longer than any test, so that a timer left running shows as a hang.
const request = { title: 'Deploy?', tool: 'deploy', key: 'deploy', expiresIn: '1d' };
const approve = ({ id }) => hr.prompts.approve(id);

const errands = {
  open: async () => {},
  raise: () => session.raise(request),
  leaveAsk: () => session.ask({ ...request, wait: 10 }),
  leaveGuard: () => session.guard({ ...request, wait: 10 }, () => {}),
  ask: () => session.ask({ ...request, wait: '1d', onOpen: approve }),
  guard: () => session.withDeadline('1d', () => session.guard({ ...request, onOpen: approve }, () => {})),
  follow: () => Promise.all([firstValueFrom(hr.events({ after: 0 })), session.raise(request)]),
};

await errands[options.errand]();
if (options.close) await hr.close();
