import type { TextBlock } from './typeset.js';

export interface Point {
  x: number;
  y: number;
}

export interface Rectangle extends Point {
  width: number;
  height: number;
}

export interface Box extends Rectangle {
  /** A `heading` has no outline: it only keeps arrows off the text of a state that holds others. */
  look: 'state' | 'compound' | 'group' | 'heading' | 'finished' | 'start' | 'panel';
  /** The id of the state that it stands for. */
  state?: string;
  /** How far down the line runs that parts a state's heading from its reactions. */
  ruleAt?: number;
}

export type PlacedText = Point & TextBlock;

export interface Route {
  points: Point[];
  /** The id of the state that it leaves. */
  source?: string;
  /** It passes behind this, and behind no other text. */
  label?: PlacedText;
}

/** A chart with everything in its place. Boxes are listed back to front. */
export interface Drawing {
  width: number;
  height: number;
  boxes: Box[];
  texts: PlacedText[];
  routes: Route[];
}
