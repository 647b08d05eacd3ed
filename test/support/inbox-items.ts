/** Each puts one item in the inbox that takes no typed text. `notRun` needs a short `prompts.notRunAfter`. */
export const ITEMS = {
  approval: (hr, title) => hr.session('agent').raise({ title, tool: 'Bash', input: { command: 'ls' } }),
  choice: (hr, title) => ask(hr, { title, choices: ['a', 'b', 'c'] }),
  async unknown(hr, title, key = title) {
    const abort = new AbortController();
    const onOpen = ({ id }) => hr.prompts.approve(id);
    return hr.session('agent').guard({ title, tool: 'migrate', key, signal: abort.signal, onOpen }, () => {
      abort.abort();
      throw new Error('Cut short.');
    });
  },
  async notRun(hr, title) {
    await hr.prompts.approve((await hr.session('agent').propose({ title, tool: 'refund', key: title })).id);
  },
  blocked: async (hr, title) => (await attemptAt(hr.board(), title)).block({ reason: 'Which database?' }),
  review: async (hr, title) => (await attemptAt(hr.board(), title)).requestReview({ summary: 'All green.' }),
};

/** Leaves a question in the inbox, and gives its id. */
export const ask = async (hr, request) => (await hr.session('agent').question({ ...request, wait: 0 })).id;

export async function attemptAt(board, title) {
  await board.add({ title, key: title });
  return (await board.claim({ worker: 'worker', detached: true })).attempt;
}
