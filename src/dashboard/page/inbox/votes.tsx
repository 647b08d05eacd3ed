import type { Prompt } from '../../../index.js';
import { approversText, decisionText } from '../../../text/approvers.js';
import { Text } from '../parts/text.js';
import { Ago, When } from '../parts/time.js';

/** Whose votes a prompt takes, and what has been said so far. */
export function Votes({ prompt }: { prompt: Prompt }) {
  const [escalatesAt] = (prompt.approvers ?? []).flatMap((set) => set.escalatesAt ?? []).toSorted();
  return (
    <section class="callout amber votes" aria-label="Votes">
      <p>
        <Text>{approversText(prompt).join(' ')}</Text>
      </p>
      {prompt.decisions.map((decision, index) => (
        <p key={index} class="faint">
          <Ago at={decision.at} /> · <Text>{decisionText(decision)}</Text>
        </p>
      ))}
      {escalatesAt && (
        <p class="faint">
          If it is still open, more people are asked at <When at={escalatesAt} />
        </p>
      )}
    </section>
  );
}
