import { useRef, useState } from 'preact/hooks';
import { formatDuration } from '../../../base/format-time.js';
import type { JobUsage } from '../../../index.js';
import { counted } from '../../../text/counts.js';
import type { JobOutput, LogPart, Stream } from '../../view/job-output.js';
import { topics } from '../../view/topics.js';
import { notice } from '../action.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { Missing } from '../parts/empty.js';
import { Log } from '../parts/log.js';

const SAMPLE_MS = 1000;
const MOST_SAMPLES = 60;

interface OutputProps {
  board: string;
  job: string;
  name: string;
  isRunning: boolean;
}

/** A job's log and, while it runs, its CPU and memory since the drawer was opened. */
export function Output({ board, job, name, isRunning }: OutputProps) {
  const { value, refusal } = useLive<JobOutput & { samples: JobUsage[] }>(
    async (previous) => {
      const output = await read<JobOutput>('view/output', { board, job });
      return {
        ...output,
        samples: (previous?.samples ?? []).concat(output.usage ?? []).slice(-MOST_SAMPLES),
      };
    },
    { topics: [topics.actor('job', job)], everyMs: isRunning ? SAMPLE_MS : undefined },
  );
  if (!value) return <Missing refusal={refusal} />;
  const { stdout, stderr, usage, samples } = value;
  return (
    <>
      <LogPages name={name} query={{ board, job, stream: 'stdout' }} tail={stdout} />
      <LogPages name="Errors" query={{ board, job, stream: 'stderr' }} tail={stderr} />
      {!stdout.text && !stderr.text && (
        <>
          <h2>{name}</h2>
          <p class="faint">It has printed nothing{isRunning && ' yet'}.</p>
        </>
      )}
      {usage && usage.processes > 0 && (
        <div class="meters">
          <Meter
            label="CPU"
            reading={`${Math.round(usage.cpuPercent)}%`}
            aside={`${formatDuration(usage.cpuMs)} in all`}
            series={samples.map(({ cpuPercent }) => cpuPercent)}
          />
          <Meter
            label="Memory"
            reading={`${Math.round(usage.memoryBytes / 2 ** 20).toLocaleString('en')} MiB`}
            aside={counted(usage.processes, 'process', 'processes')}
            series={samples.map(({ memoryBytes }) => memoryBytes)}
          />
        </div>
      )}
    </>
  );
}

function Meter({
  label,
  reading,
  aside,
  series,
}: Record<'label' | 'reading' | 'aside', string> & { series: number[] }) {
  const top = 1.2 * Math.max(100, ...series);
  return (
    <div class="meter">
      <p class="faint">
        {label} · {aside}
      </p>
      <b>{reading}</b>
      <svg viewBox={`0 0 ${MOST_SAMPLES} 1`} preserveAspectRatio="none" aria-hidden="true">
        {series.map((value, index) => (
          <rect x={MOST_SAMPLES - series.length + index} y={1 - value / top} width="0.75" height="1" />
        ))}
      </svg>
    </div>
  );
}

interface LogPagesProps {
  name: string;
  query: { board: string; job: string; stream: Stream };
  tail: LogPart;
}

/** The end of a log as it grows, or an earlier part, which stands still. */
function LogPages({ name, query, tail }: LogPagesProps) {
  const [earlier, setEarlier] = useState<LogPart[]>([]);
  const request = useRef<Promise<unknown> | undefined>(undefined);
  const { text, start } = earlier.at(-1) ?? tail;
  const goBack = () => {
    request.current ??= read<LogPart>('view/log', { ...query, end: start })
      .then((part) => setEarlier([...earlier, part]))
      .catch(() => notice.set({ isGood: false, text: 'The earlier part of the log could not be read.' }))
      .finally(() => (request.current = undefined));
  };
  if (!tail.text) return null;
  return (
    <>
      <h2>
        {start === 0 && earlier.length === 0
          ? name
          : `${name}, ${earlier.length > 0 ? 'an earlier' : 'the last'} part`}
      </h2>
      <Log key={earlier.length} name={name}>
        {text}
      </Log>
      <div class="buttons">
        {start > 0 && (
          <button class="quiet" onClick={goBack}>
            Show earlier lines
          </button>
        )}
        {earlier.length > 0 && (
          <button class="quiet" onClick={() => setEarlier(earlier.slice(0, -1))}>
            Show later lines
          </button>
        )}
      </div>
    </>
  );
}
