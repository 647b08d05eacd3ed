import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { bestEffort } from '../../internal.js';
import { isRecord } from '../../text/describe.js';
import type { Fields } from '../coding-agents/events.js';
import { linesOf } from './lines.js';

const KEPT_CHARACTERS = 1500;
/** For its last output to arrive. A child that it has left behind may keep the pipes open for ever. */
const DRAINING_MS = 500;

/** An agent's program. It stays in the job's process group, so whatever ends the job ends it and its children. */
export class AgentProcess {
  /** Rejects when the program ends, or can no longer be followed. */
  readonly failed: Promise<never>;
  readonly fail: (error: unknown) => void;
  /** It has shown that it speaks the protocol. */
  hasAnswered = false;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #exited: Promise<unknown>;
  #otherOutput = '';

  constructor(program: string, args: readonly string[], options: { cwd: string; env: NodeJS.ProcessEnv }) {
    let reject: (error: unknown) => void = () => {};
    this.failed = new Promise((_, onFailure) => (reject = onFailure));
    this.failed.catch(() => {});
    this.fail = reject;
    const child = (this.#child = spawn(program, args, options));
    const closed = once(child, 'close').catch(() => {});
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text: string) => this.#keep(text));
    this.#exited = once(child, 'exit').catch(this.fail);
    child.once('exit', (code, signal) => {
      const how = signal ? `was killed by ${signal}` : `exited with ${code}`;
      void Promise.race([closed, sleep(DRAINING_MS, undefined, { ref: false })]).then(() =>
        this.fail(new Error(`It ${how} before it had finished. ${this.lastOutput}`.trim())),
      );
    });
  }

  /** The end of what it has printed outside its protocol. */
  get lastOutput(): string {
    return stripVTControlCharacters(this.#otherOutput).trim();
  }

  /** Gives each line of its output. One that the listener does not take is kept for an error's message. */
  onLine(takes: (line: string) => boolean): void {
    const read = async () => {
      for await (const line of linesOf(this.#child.stdout)) if (!takes(line)) this.#keep(`${line}\n`);
    };
    read().catch(this.fail);
  }

  /** Gives each line that is a JSON object. Programs print banners and warnings among those. */
  onMessage(listener: (message: Fields) => Promise<void> | void): void {
    this.onLine((line) => {
      const message = line.startsWith('{') ? bestEffort((): unknown => JSON.parse(line)) : undefined;
      if (isRecord(message)) listener(message)?.catch(this.fail);
      return isRecord(message);
    });
  }

  /** Rejects unless the message was handed over. */
  send(message: object): Promise<void> {
    return new Promise((resolve, reject) =>
      this.#child.stdin.write(`${JSON.stringify(message)}\n`, (error) => {
        if (!error) return resolve();
        this.failUnlessItExits(error);
        this.failed.catch(reject);
      }),
    );
  }

  /** For a broken connection, which says less than how the program has ended, if it has. */
  failUnlessItExits(error: unknown): void {
    setTimeout(() => this.fail(error), 2 * DRAINING_MS).unref();
  }

  /** An agent saves its conversation as it leaves, so it is asked first. */
  async end(graceMs: number): Promise<void> {
    this.#child.stdin.end();
    this.#child.kill('SIGTERM');
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), graceMs);
    await this.#exited;
    clearTimeout(timer);
    this.#child.stdout.destroy();
    this.#child.stderr.destroy();
  }

  #keep(text: string): void {
    this.#otherOutput = (this.#otherOutput + text.slice(-KEPT_CHARACTERS)).slice(-KEPT_CHARACTERS);
  }
}
