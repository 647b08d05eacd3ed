import Anser from 'anser';
import { useMemo } from 'preact/hooks';
import { lastWordsOf, STYLE, withoutEscapes, withoutRedrawing } from '../../../text/program-output.js';
import { Prose, Text } from './text.js';

/** Past this many changes of style, the earlier part of a log is shown plain. */
const MOST_STYLES = 4000;
const BEFORE_STYLE = new RegExp(`(?=${STYLE.source})`);

/** What a program printed, scrolled to its end. `name` is for a screen reader. */
export function Log({ name, children }: { name: string; children: string }) {
  return (
    <div class="log" role="region" aria-label={name} tabIndex={0}>
      <pre>
        <Coloured>{children}</Coloured>
      </pre>
    </div>
  );
}

/** Output in its own colours. None can hide it: the style sheet keeps each legible, and "hidden" is not obeyed. */
function Coloured({ children }: { children: string }) {
  return useMemo(() => {
    const runs = withoutRedrawing(children).split(BEFORE_STYLE);
    const parser = new Anser();
    return (
      <span class="output">
        <Text>{withoutEscapes(runs.slice(0, -MOST_STYLES).join(''))}</Text>
        {runs.slice(-MOST_STYLES).map((run) => drawRun(run, parser))}
      </span>
    );
  }, [children]);
}

/** The parser gets the sequences alone, since it drops the text that follows one which it cannot read. */
function drawRun(run: string, parser: Anser) {
  const [sequence] = run.match(STYLE) ?? [];
  if (sequence === undefined) return <Text>{run}</Text>;
  const { fg, bg, decorations } = parser.processChunkJson(sequence.slice('\x1b['.length), {}, true);
  const text = run.slice(sequence.length);
  return (
    text && (
      <span
        data-look={decorations.join(' ')}
        style={{ '--colour': fg && `rgb(${fg})`, '--behind': bg && `rgb(${bg})` }}
      >
        <Text>{text}</Text>
      </span>
    )
  );
}

/** What a task's attempt had to say. If that is the end of a long output, the earlier lines are folded away. */
export function Summary({ children }: { children: string }) {
  const words = lastWordsOf(children);
  if (!words) return <Prose class="callout amber">{withoutEscapes(children)}</Prose>;
  return (
    <>
      <h2>Its last words</h2>
      {words.earlier && (
        <details class="earlier">
          <summary>Earlier lines</summary>
          <Log name="Earlier lines">{words.earlier}</Log>
        </details>
      )}
      <Log name="Its last words">{words.last}</Log>
    </>
  );
}
