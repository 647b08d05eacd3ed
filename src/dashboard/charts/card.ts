import { reactionsOf, type State } from './chart.js';
import type { Box, PlacedText, Point } from './drawing.js';
import { typeset, type TextBlock } from './typeset.js';
import { wordAbout, wordBranch, type Paragraph } from './wording.js';

const PADDING = 11;
const RULE_GAP = 7;

/** The text in a box: a heading and, under a rule, a list. */
export interface Card extends Pick<Box, 'width' | 'height' | 'ruleAt'> {
  texts: PlacedText[];
}

export function cardOf(state: State): Card {
  const reactions = typeset(reactionsOf(state).map(wordBranch), state.finished ? 140 : 330, {
    hanging: true,
  });
  const name: Paragraph = [{ style: 'name', text: state.name }];
  const width = Math.max(reactions.width, state.children.length > 0 ? 300 : 200);
  return card(typeset([name, ...wordAbout(state)], width), reactions);
}

export function card(heading: TextBlock, list: TextBlock): Card {
  const width = Math.max(heading.width, list.width) + 2 * PADDING;
  const top = { ...heading, x: PADDING, y: PADDING };
  if (list.lines.length === 0) return { width, height: heading.height + 2 * PADDING, texts: [top] };
  const ruleAt = PADDING + heading.height + RULE_GAP;
  const bottom = { ...list, x: PADDING, y: ruleAt + RULE_GAP };
  return { width, height: bottom.y + list.height + PADDING, ruleAt, texts: [top, bottom] };
}

export function textsAt({ texts }: Card, corner: Point): PlacedText[] {
  return texts.map((text) => ({ ...text, x: corner.x + text.x, y: corner.y + text.y }));
}
