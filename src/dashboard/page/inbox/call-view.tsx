import { useMemo } from 'preact/hooks';
import { lineDiff, partsOf, type CallPart, type DiffLine } from '../../../text/call-parts.js';
import type { Call } from '../../../text/describe.js';
import { Text } from '../parts/text.js';

/** A longer diff is one block of text, since an element for each line would stall the page. */
const MOST_DRAWN_LINES = 3000;
const SIGNS = { kept: ' ', removed: '−', added: '+' };

/** The whole input of a call. Long lines wrap, and nothing is folded or cut. */
export function CallView({ tool, input }: Call) {
  return useMemo(() => <div class="call">{partsOf({ tool, input }).map(drawPart)}</div>, [tool, input]);
}

function drawPart(part: CallPart) {
  switch (part.type) {
    case 'command':
      return (
        <pre class="command">
          <Text>{part.line}</Text>
        </pre>
      );
    case 'diff':
      return <Diff heading={part.heading} lines={lineDiff(part.before, part.after)} />;
    case 'patch':
      return <Diff heading={part.heading} lines={part.lines} />;
    case 'field':
      return <Field name={part.name} value={part.value} />;
  }
}

export function Diff({ heading, lines }: { heading: string; lines: DiffLine[] }) {
  const count = (change: string) => lines.filter((line) => line.change === change).length;
  return (
    <figure class="diff">
      <figcaption>
        <Text>{heading}</Text>
        <span class="added">+{count('added')}</span>
        <span class="removed">−{count('removed')}</span>
      </figcaption>
      {lines.length > MOST_DRAWN_LINES ? (
        <pre>
          <Text>{lines.map(({ change, text }) => `${SIGNS[change]} ${text}`).join('\n')}</Text>
        </pre>
      ) : (
        lines.map(({ change, text }) => (
          <pre class={change} data-sign={SIGNS[change]}>
            <Text>{text}</Text>
          </pre>
        ))
      )}
    </figure>
  );
}

/** As JSON, but for text of several lines, such as a script, which is easier to judge as lines. */
function Field({ name, value }: { name?: string; value: unknown }) {
  const isLines = typeof value === 'string' && value.includes('\n');
  return (
    <dl class="field">
      <dt>
        <Text>{name === undefined ? 'input' : /^[\w-]+$/.test(name) ? name : JSON.stringify(name)}</Text>
      </dt>
      <dd>
        <pre class={isLines ? 'lines' : undefined}>
          <Text>{isLines ? value : JSON.stringify(value, undefined, 2)}</Text>
        </pre>
      </dd>
    </dl>
  );
}
