// Tools that a provider defines and this process runs. The provider reads their results in a form of its own.
import * as z from 'zod';
import { shellMessage, withShellNote } from '../tools/shell-output.js';

/** A picture of these words: "No screenshot: this call was denied, or gave no result. Do not repeat it. Tell the user." */
const NO_SCREENSHOT = [
  'data:image/png;base64,',
  'iVBORw0KGgoAAAANSUhEUgAAAZAAAABkAQAAAACAsFvaAAADx0lEQVR42u2WT2gcVRzHPzO72UnIpFki6JIWs+JB0FrGQ2CFxB17',
  '8Kg9iARBMuDBHHtohdQ0eV0FFTy0txyEDCgYbA5BBIMQO9GCPRQ6FAleQichoYFoOpudsLPrzoyHJGY3XTe79Q8o+zu9N/M+7/d7',
  'f37f35MiWjWZNtJG/k2kDMDmXtumuleN7JRrqJCQ4Mi8wREvR25/hcqjrCXWsC8ji7xYK10a1j+6FujJ1eJY8fJwnpt5gW2O68lA',
  'X9sYLolkrZe71hdbNwZH57yL9zKffzzRddn5SbyxY8FUaSWza1wPnK3FkWpEsnqMxz8wctor3d/Pz5204sjz3dbTHZByZTEn6325',
  '+bhxtdaLrUljL3uhSPICppEiDjfOdgJ6HNVLm3E2g84axIBN0qTjh5vpIfUA4YdCBwnQH9qxN6GUiqEe/Hke1qE7vROzYckir9Ui',
  'GjwBih8Rc/a/qoIHgF8UC5C16HUf8pIQDm4I8wcHYUUAV+A0IMCpRVKabaYsdW0CDwzTB2zpOyBRIUB1RiH1g1/rpWBuT5ih/S2h',
  'zUb2lwiK+soukPxNXAitbUHFPG8fMlEh706tuuN+VpkZerHgVN6uvHPbjd5fzfzoF9yZXv+Zpfu33cmumejAiJq0Q6TpFEv/0ZLa',
  'yt9G/iKy+QhenNYR629fC1HlydfcGSU7lL01pZSGsicm7iuNk03GO28vT50Su0Z58VQ0+FYGpo8LLDaS7uLcvbNah7FMTptrYpM9',
  'VbeFwKMziEkeapPnItn6fnKn9SaRSN8eTwGUTtpNIqGL4gMo/kLTF+Yp9pTaPd0EonpoAk91iAWoK1RAHIMEsxQ5R2jDs4T2xWke',
  'WMd5uUp/zu5TTGLrKJ/NXqhkGgcmRYCJ0dIdi6LozkDUgskAxXTLWdmvt4K0lf//jpRt7D9H8ukaIRYzlCRBg6evTGy2WogjQpQ7',
  'AvxGgR3JdqOZteTFtSg5tpEvJNdKL5mf6lAS/FoSSW/zZr4g6iCJu5Z3KTMdLE8uXC+tGXELtiweKy+OwKvLk/UQeozupTnkrqV0',
  'X25vQNyADuMTeK5rqW5gtpYsJ4jbsmrGD2tfZwDEbLnhuQgkZT8MHaAT7DqaVoWsGix9tdfMa0CUgK9XjUbIgEP2m71Je11ACuHM',
  'gFMPKVeVVVFdlCvQXafWyuBqNokyaJPe6P7IlAXEfBxdE24dZL1gEr3uUsw62+8Ji3ehYhLChQ5rpaj/XEfGR87oJG5l6M+NDJ64',
  '4sgW9GR9BXk2bn7ZLxrqmKf+txO5rclt5J9Gfgc8G/5Nxll2NwAAAABJRU5ErkJggg==',
].join('');

/** A message as the result of a tool whose calls must be answered in kind. Gives nothing for any other. */
export function providerMessage(toolId: string, text: string, succeeded: boolean): object | undefined {
  switch (toolId) {
    case 'openai.shell':
      return { output: shellMessage(text, succeeded ? 0 : 1) };
    case 'openai.local_shell':
      return { output: text };
    case 'openai.apply_patch':
      return { status: succeeded ? 'completed' : 'failed', output: text };
    // These two have no room for text, and OpenAI refuses a request that answers them in any other form.
    case 'openai.computer':
      return { output: { type: 'computer_screenshot', imageUrl: NO_SCREENSHOT } };
    case 'openai.tool_search':
      return { tools: [] };
    default:
      return undefined;
  }
}

const shellResult = z.looseObject({
  output: z.array(
    z.looseObject({
      stdout: z.string(),
      stderr: z.string(),
      outcome: z.union([
        z.object({ type: z.literal('timeout') }),
        z.object({ type: z.literal('exit'), exitCode: z.number() }),
      ]),
    }),
  ),
});

const textResult = z.union([
  z.looseObject({ output: z.string() }),
  z.strictObject({ status: z.string(), output: z.undefined().optional() }),
]);

/** Puts a note into a result's own text. One that has none, such as a screenshot, stays as it is. */
export function withProviderNote(note: string, result: unknown): unknown {
  const shell = shellResult.safeParse(result).data;
  if (shell) return { ...shell, output: withShellNote(note, shell.output) };
  const text = textResult.safeParse(result).data;
  return text ? { ...text, output: `${note}\n${text.output ?? ''}` } : result;
}
