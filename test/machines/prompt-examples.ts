const request = {
  session: 'coder',
  title: 'Push the branch?',
  inputDigest: 'asked',
  expiresInMs: 300_000,
  lapsesInMs: 86_400_000,
  leaseMs: 90_000,
};

const conch = { name: 'desk', waitMs: 60_000 };

export const requests = {
  guard: { ...request, kind: 'guard', tool: 'shell' },
  ask: { ...request, kind: 'ask', tool: 'shell' },
  askWithoutTool: { ...request, kind: 'ask' },
  askThisOnce: { ...request, kind: 'ask', tool: 'shell', rememberable: false },
  openQuestion: { ...request, kind: 'question' },
  choice: { ...request, kind: 'question', choices: ['yes', 'no'] },
  guardOnConch: { ...request, kind: 'guard', tool: 'shell', conch },
  askOnConch: { ...request, kind: 'ask', conch },
  choiceOnConch: { ...request, kind: 'question', choices: ['yes', 'no'], conch },
};

export const processOf = (pid) => ({ host: 'laptop', boot: 'boot', pidNamespace: '', pid, startTime: 1 });

export const runnerOf = (token) => ({ token, processes: [processOf(100)] });
