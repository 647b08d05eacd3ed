/** The first and the last `seq` of a stretch of the journal. Other sessions' entries may lie between. */
export type Span = [first: number, last: number];

/** Past this many, the last one grows, so that a backlog of any length is a small snapshot. */
const MOST_SPANS = 100;

export function withSeqs(spans: readonly Span[], seqs: readonly number[]): Span[] {
  const all = [...spans, ...seqs.map((seq): Span => [seq, seq])];
  const [merged, last] = [all[MOST_SPANS - 1], all[MOST_SPANS] && all.at(-1)];
  return merged && last ? [...all.slice(0, MOST_SPANS - 1), [merged[0], last[1]]] : all;
}

/** What is left from that `seq` on. */
export function spansFrom(spans: readonly Span[], seq: number): Span[] {
  return spans.filter(([, last]) => last >= seq).map(([first, last]) => [Math.max(first, seq), last]);
}
