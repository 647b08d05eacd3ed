import { spawn } from 'node:child_process';

export interface GroupWitness {
  /** Ends the witness, and gives the signal that had killed it, if one had. Never rejects. */
  dismiss(): Promise<NodeJS.Signals | undefined>;
}

/**
 * An idle process in this process group. Node cannot tell a signal sent to it alone from one sent to the
 * whole group, as Ctrl-C is. Only the second kind kills the witness.
 */
export function startGroupWitness(): GroupWitness {
  // Ctrl-\ would have it dump core.
  const witness = spawn('/bin/sh', ['-c', 'trap "" QUIT; read -r line'], {
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const ended = new Promise<NodeJS.Signals | undefined>((resolve) => {
    witness.once('exit', (_code, signal) => resolve(signal ?? undefined));
    witness.once('error', () => resolve(undefined));
  });
  return {
    dismiss() {
      witness.stdin?.destroy();
      return ended;
    },
  };
}
