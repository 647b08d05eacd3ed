import { visiblePieces } from '../../../base/visible.js';

/** Past this, elements would cost more than the marks are worth. The characters are still spelt out. */
const MOST_MARKED_PIECES = 500;

/** Whatever an agent wrote goes through here, so that it cannot disguise itself or reorder its neighbours. */
export function Text({ children = '' }: { children?: string }) {
  const pieces = visiblePieces(children);
  return (
    <bdi dir="ltr">
      {pieces.length > MOST_MARKED_PIECES
        ? pieces.map(({ text }) => text).join('')
        : pieces.map(({ text, isSpeltOut }) =>
            isSpeltOut ? <mark title="A hidden character, spelt out">{text}</mark> : text,
          )}
    </bdi>
  );
}
