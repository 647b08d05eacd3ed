import { fork, type Serializable } from 'node:child_process';

export interface Child {
  send(message: Serializable): void;
  /** Its next message. */
  reply<T>(): Promise<T>;
  stop(): void;
}

/** Resolves at the child's first message, by which it says that it is ready. */
export async function startChild(program: URL | string, args: string[]): Promise<Child> {
  const child = fork(program, args);
  child.once('exit', (code) => {
    if (!child.killed) throw new Error(`${String(program)} exited with ${code}.`);
  });
  const reply = <T>() => new Promise<T>((resolve) => child.once('message', resolve));
  await reply();
  return { reply, send: (message) => child.send(message), stop: () => child.kill('SIGKILL') };
}

/** In the child: answers each of the parent's messages, for as long as the parent lives. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the caller knows what its parent sends
export function serveParent<Message>(answer: (message: Message) => Promise<Serializable>): void {
  process.on('message', (message: Message) => void answer(message).then((reply) => process.send?.(reply)));
  process.on('disconnect', () => process.exit());
  process.send?.('ready');
}

/** In milliseconds, on a clock that all the processes of a host share. */
export const now = (): number => Number(process.hrtime.bigint()) / 1e6;
