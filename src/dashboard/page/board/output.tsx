import { formatDuration } from '../../../base/format-time.js';
import type { JobUsage } from '../../../index.js';
import type { JobOutput, LogTail } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { Missing } from '../parts/empty.js';
import { Text } from '../parts/text.js';

const SAMPLE_MS = 1000;
const MOST_SAMPLES = 60;

/** An attempt's log and, while it runs, its CPU and memory since the drawer was opened. */
export function Output({ board, job, isRunning }: { board: string; job: string; isRunning: boolean }) {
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
      {usage && (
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
            aside={`${usage.processes} ${usage.processes === 1 ? 'process' : 'processes'}`}
            series={samples.map(({ memoryBytes }) => memoryBytes)}
          />
        </div>
      )}
      <Log name="Output" {...stdout} />
      <Log name="Errors" {...stderr} />
      {!stdout.text && !stderr.text && <p class="faint">This attempt has printed nothing.</p>}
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

function Log({ name, text, isWhole }: LogTail & { name: string }) {
  if (!text) return null;
  return (
    <>
      <h2>{isWhole ? name : `${name}, the last 64 KiB`}</h2>
      <div class="log" role="region" aria-label={name} tabIndex={0}>
        <pre>
          <Text>{text.replaceAll('\r\n', '\n')}</Text>
        </pre>
      </div>
    </>
  );
}
