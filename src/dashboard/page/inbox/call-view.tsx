import { useMemo } from 'preact/hooks';
import { partsOf, rowsOfField, type CallPart } from '../../../text/call-parts.js';
import type { Call } from '../../../text/describe.js';
import { lineDiff, type DiffLine } from '../../../text/line-diff.js';
import { Exact } from '../parts/text.js';

/** A longer diff is one block of text, since an element for each line would stall the page. */
const MOST_DRAWN_LINES = 3000;
const SIGNS = { kept: ' ', meta: ' ', removed: '−', added: '+' };

/** The whole input of a call. Long lines wrap, and nothing is folded or cut. */
export function CallView({ tool, input }: Call) {
  return useMemo(() => {
    const parts = partsOf({ tool, input });
    const patchLines = parts.reduce((sum, part) => sum + (part.type === 'patch' ? part.lines.length : 0), 0);
    return <div class="call">{parts.map((part) => drawPart(part, patchLines > MOST_DRAWN_LINES))}</div>;
  }, [tool, input]);
}

function drawPart(part: CallPart, isOfLongPatch: boolean) {
  switch (part.type) {
    case 'command':
      return (
        <pre class="command">
          <Exact>{part.line}</Exact>
        </pre>
      );
    case 'diff':
      return <Diff heading={part.heading} lines={lineDiff(part.before, part.after)} />;
    case 'patch':
      return <Diff heading={part.heading} lines={part.lines} isOneBlock={isOfLongPatch} />;
    case 'field':
      return rowsOfField(part).map((row) => <Field {...row} />);
  }
}

interface DiffProps {
  heading: string;
  lines: DiffLine[];
  isOneBlock?: boolean;
}

export function Diff({ heading, lines, isOneBlock = lines.length > MOST_DRAWN_LINES }: DiffProps) {
  const count = (change: string) => lines.filter((line) => line.change === change).length;
  const [added, removed] = [count('added'), count('removed')];
  return (
    <figure class="diff">
      <figcaption>
        <Exact>{heading}</Exact>
        {added + removed > 0 && (
          <>
            <span class="added">+{added}</span>
            <span class="removed">−{removed}</span>
          </>
        )}
      </figcaption>
      {isOneBlock ? (
        <pre>
          <Exact turns="phrases">
            {lines.map(({ change, text }) => `${SIGNS[change]} ${text}`).join('\n')}
          </Exact>
        </pre>
      ) : (
        lines.map(({ change, text }) => (
          <pre class={change} data-sign={SIGNS[change]}>
            <Exact turns="phrases">{text}</Exact>
          </pre>
        ))
      )}
    </figure>
  );
}

/** As JSON, but for text of several lines, such as a script, which is easier to judge as lines. */
function Field({ label, value }: { label: string; value: unknown }) {
  const isLines = typeof value === 'string' && value.includes('\n');
  const text = isLines ? value : JSON.stringify(value, undefined, 2);
  return (
    <dl class={text.includes('\n') ? 'field tall' : 'field'}>
      <dt>
        <Exact>{label}</Exact>
      </dt>
      <dd>
        <pre>
          <Exact turns="phrases">{text}</Exact>
        </pre>
      </dd>
    </dl>
  );
}
