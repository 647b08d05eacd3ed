import type { ComponentChildren } from 'preact';
import { RIGHT_TO_LEFT, visiblePieces } from '../../../base/visible.js';

/** Past this, elements would cost more than the marks are worth. The characters are still spelt out. */
const MOST_MARKED_PIECES = 500;

const WORD = String.raw`${RIGHT_TO_LEFT}(?:${RIGHT_TO_LEFT}|\p{Mark})*`;
const RIGHT_TO_LEFT_RUNS = {
  words: new RegExp(`(${WORD})`, 'u'),
  phrases: new RegExp(String.raw`(${WORD}(?:[,.:!?،؟]? (?:\d+ )?${WORD})*(?:[.!?؟](?![^\s"]))?)`, 'u'),
};

/** Whatever an agent wrote goes through here, so that it cannot disguise itself or reorder its neighbours. */
export function Text({ children = '' }: { children?: string }) {
  return <bdi>{marked(visiblePieces(children.replaceAll('\r\n', '\n'), { isProse: true }))}</bdi>;
}

/** Text of several lines, each of which runs in the direction of its own script. */
export function Prose({ children, class: look = 'prose' }: { children: string; class?: string }) {
  return (
    <p class={`${look} paragraphs`}>
      <Text>{children}</Text>
    </p>
  );
}

/**
 * What a program will read: a command, a path or a file's text. Every odd space is spelt out, and it all stands in
 * the order in which it is read. Only within `words` or `phrases` does a right-to-left script run its own way.
 */
export function Exact({ children, turns = 'words' }: { children: string; turns?: 'words' | 'phrases' }) {
  const turned = (text: string) => {
    const runs = text.split(RIGHT_TO_LEFT_RUNS[turns]);
    if (runs.length === 1 || runs.length > MOST_MARKED_PIECES) return text;
    return runs.map((run, index) => (index % 2 === 0 ? run : <bdi dir="rtl">{run}</bdi>));
  };
  return <bdo dir="ltr">{marked(visiblePieces(children), turned)}</bdo>;
}

function marked(pieces: ReturnType<typeof visiblePieces>, draw = (text: string): ComponentChildren => text) {
  if (pieces.length > MOST_MARKED_PIECES) return pieces.map(({ text }) => text).join('');
  return pieces.map(({ text, isSpeltOut }) =>
    isSpeltOut ? (
      <mark dir="ltr" title="A hidden character, spelt out">
        {text}
      </mark>
    ) : (
      draw(text)
    ),
  );
}
