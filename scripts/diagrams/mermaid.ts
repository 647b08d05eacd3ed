import { arrowsOf, reactionsOf, statesIn, type State } from '../../src/dashboard/charts/chart.js';
import { ROOT_HEADING, wordAbout, wordBranch, type Paragraph } from '../../src/dashboard/charts/wording.js';

export function toMermaid(chart: State): string {
  const states = statesIn(chart);
  const finished = states.filter((state) => state.finished).map(({ id }) => nameOf(id));
  const rootText = [ROOT_HEADING, ...textOf(chart)].join('<br>');
  const hasRootBox = chart.choices.length > 0 || chart.description;
  const lines = [
    ...contentsOf(chart),
    ...(hasRootBox ? [`state "${rootText}" as ${nameOf(chart.id)}`] : []),
    // Last, because Mermaid puts a state wherever it is first mentioned.
    ...states.flatMap(arrowsOf).map(({ source, target, branches }) => {
      const label = branches.map(wordBranch).map(escaped).join('<br>');
      return `${nameOf(source)} --> ${nameOf(target)}: ${label}`;
    }),
    ...(finished.length > 0
      ? ['classDef finished stroke-width:4px', `class ${finished.join(',')} finished`]
      : []),
  ];
  return `${['stateDiagram-v2', ...indented(lines)].join('\n')}\n`;
}

function contentsOf({ type, initial, children }: State): string[] {
  const divider = type === 'parallel' ? ['--'] : [];
  return [
    ...children.flatMap((child, i) => [...(i > 0 ? divider : []), ...declare(child)]),
    ...(initial ? [`[*] --> ${nameOf(initial)}`] : []),
  ];
}

function declare(state: State): string[] {
  const name = nameOf(state.id);
  const text = textOf(state).join('<br>');
  const declaration = `state "${escape(state.name)}" as ${name}`;
  if (state.children.length === 0) return text ? [declaration, `${name}: ${text}`] : [declaration];
  // Mermaid allows no text inside a state that holds others.
  const note = text ? [`note right of ${name}: ${text}`] : [];
  return [`${declaration} {`, ...indented(contentsOf(state)), '}', ...note];
}

const textOf = (state: State) => [...wordAbout(state), ...reactionsOf(state).map(wordBranch)].map(escaped);

const nameOf = (id: string) => id.replaceAll(/\W/g, '_');

const indented = (lines: string[]) => lines.map((line) => `  ${line}`);

const escaped = (paragraph: Paragraph) => escape(paragraph.map(({ text }) => text).join(' '));

const escape = (text: string) => text.replaceAll(/["#%&:;<>{}]/g, (mark) => `#${mark.charCodeAt(0)};`);
