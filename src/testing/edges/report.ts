import { inspect } from 'node:util';
import { durationMs } from '../../base/duration.js';
import { toError } from '../../base/error.js';
import { formatDuration } from '../../base/format-time.js';
import { statePath } from '../../runtime/engine/actor-codec.js';
import { isEvent, pathTo, type Failure, type Position } from './position.js';

/** A step that is longer than this overflows its column, and does not widen it. */
const WIDEST_COLUMN = 50;

export const systemError = (failure: Failure): Error =>
  pathError(
    'The system does not follow the chart. The shortest failing path found, with the states that the chart expects:',
    failure,
  );

export const chartError = (failure: Failure): Error =>
  pathError('The chart itself throws, in the last step of this path:', failure);

function pathError(heading: string, { at, error }: Failure): Error {
  const path = pathTo(at);
  const width = Math.min(WIDEST_COLUMN, Math.max(...path.map((position) => stepOf(position).length)));
  const lines = path.map(
    (position, i) =>
      `${String(i).padStart(3)}. ${stepOf(position).padEnd(width)}  -> ${statePath(position.snapshot)}`,
  );
  const edges = [...new Set(at.edges)].map((edge) => `     ${edge}`);
  const message = [
    heading,
    ...lines,
    ...(edges.length > 0 ? ['The last step takes:', ...edges] : []),
    toError(error).message,
  ];
  return new Error(message.join('\n'), { cause: error });
}

interface Gaps {
  missed: string[];
  /** Listed as unreachable, but reached or not in the chart. */
  wronglyListed: string[];
  /** The limit, if the search stopped at it. */
  cutShortAt: number | undefined;
}

export function coverageError({ missed, wronglyListed, cutShortAt }: Gaps): Error | undefined {
  const advice =
    cutShortAt === undefined
      ? 'Add events that take them, or list them under `unreachable`.'
      : `The search stopped at ${cutShortAt.toLocaleString('en')} states. Leave what only grows out of \`essence\`, or raise \`limit\`.`;
  const section = (heading: string, edges: string[]) =>
    edges.length > 0 ? [heading, ...edges.map((edge) => `  ${edge}`)] : [];
  const lines = [
    ...section(`No path takes these edges. ${advice}`, missed),
    ...section(
      'These are listed as unreachable, but a path takes them or the chart lacks them.',
      wronglyListed,
    ),
  ];
  return lines.length > 0 ? new Error(lines.join('\n')) : undefined;
}

function stepOf({ past, input }: Position): string {
  const stimulus = past.at(-1);
  if (!stimulus) return input === undefined ? 'start' : `start ${show(input)}`;
  if (!isEvent(stimulus)) return `wait ${formatDuration(durationMs(stimulus.wait, 'wait'))}`;
  const { type, ...fields } = stimulus;
  return Object.keys(fields).length > 0 ? `${type} ${show(fields)}` : type;
}

const show = (value: unknown) =>
  inspect(value, { breakLength: Infinity, compact: true, maxStringLength: 80 });
