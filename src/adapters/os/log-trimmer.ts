import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { bestEffort } from './system-calls.js';

const SHORTEST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 100;
const LONGEST_NOTICE_BYTES = 80;

/** The name of the empty file that says that nothing of a job runs any more. */
export const ENDED = 'ended';

/** The first line of a log whose beginning was dropped. */
export const trimNotice = (droppedBytes: number | string) =>
  `[handraise dropped the first ${droppedBytes} bytes of this log]\n`;

// A log stays a plain file, since a program that exits with a pipe full can lose its last words. So its end is
// copied over its beginning, which needs no free space, and the job is suspended meanwhile, so that no line is lost.
// A write that is under way goes on after that signal. Writing the notice's first byte waits for it to end.
// This shell is outside the job's group and outlives the supervisor: it never leaves a job suspended, and at the
// end of its input it watches the logs by itself.
const TRIMMER = `group=$1 most=$2 kept=$(($2 / 2)) shift_stdout=0 shift_stderr=0
trap '' HUP PIPE
trim() {
  for log in stdout stderr; do
    [ $(wc -c <$log) -gt $most ] || continue
    kill -STOP -$group
    printf [ 1<>$log
    dropped=$(($(wc -c <$log) + shift_$log - kept))
    notice="${trimNotice('$dropped').trim()}"
    { echo "$notice"; tail -c $kept $log; } 1<>$log
    dd if=/dev/null of=$log bs=1 seek=$((\${#notice} + 1 + kept))
    : $((shift_$log = dropped - \${#notice} - 1))
    kill -CONT -$group
  done
}
while read -r order; do
  [ "$order" = end ] && exit
  trim
  echo
done
while [ -e stdout ] && [ ! -e ${ENDED} ] && kill -0 -$group; do trim; sleep 0.1 || sleep 1; done
trim
: >${ENDED}`;

/** Where a log's file lies in all that was printed: its bytes from `noticeBytes` on follow `droppedBytes` others. */
export function readTrimNotice(path: string): { droppedBytes: number; noticeBytes: number } {
  const start = Buffer.alloc(LONGEST_NOTICE_BYTES);
  bestEffort(() => {
    const descriptor = openSync(path, 'r');
    try {
      readSync(descriptor, start);
    } finally {
      closeSync(descriptor);
    }
  });
  const [notice = '', dropped = 0] =
    /^\[handraise dropped the first (\d+) bytes of this log\]\n/.exec(start.toString('latin1')) ?? [];
  return { droppedBytes: Number(dropped), noticeBytes: notice.length };
}

export interface LogTrimmer {
  /** Trims for the last time. Never rejects. */
  stop(): Promise<void>;
}

/** Whenever a log of the job with that process group is over `mostBytes`, cuts it down to its last half of that. */
export async function startLogTrimmer(
  logs: { folder: string; stdout: string; stderr: string },
  group: number,
  mostBytes: number,
): Promise<LogTrimmer> {
  const shell = spawn('/bin/sh', ['-c', TRIMMER, 'handraise', String(group), String(mostBytes)], {
    cwd: logs.folder,
    env: { ...process.env, PATH: `/usr/bin:/bin:${process.env.PATH}` },
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  await once(shell, 'spawn');
  // A trimmer that was killed trims no more, and is no reason to end the job.
  shell.stdin.on('error', () => {});
  const answers = shell.stdout[Symbol.asyncIterator]();

  let isStopping = false;
  let wake = () => {};
  const sizes = () => [logs.stdout, logs.stderr].map((path) => bestEffort(() => statSync(path).size) ?? 0);
  // Looking from here costs two system calls, and from the shell two processes.
  async function watch(): Promise<void> {
    for (let [pauseMs, before] = [SHORTEST_PAUSE_MS, ''], isLast = false; !isLast;) {
      await Promise.race([
        sleep(pauseMs, undefined, { ref: false }),
        new Promise<void>((end) => (wake = end)),
      ]);
      isLast = isStopping;
      const now = sizes();
      pauseMs = String(now) === before ? Math.min(2 * pauseMs, LONGEST_PAUSE_MS) : SHORTEST_PAUSE_MS;
      before = String(now);
      if (Math.max(...now) <= mostBytes) continue;
      shell.stdin.write('trim\n');
      if ((await answers.next()).done) return;
    }
  }
  const watching = watch().catch(() => {});
  return {
    async stop() {
      isStopping = true;
      wake();
      await watching;
      shell.stdin.end('end\n');
      shell.stdout.destroy();
    },
  };
}
