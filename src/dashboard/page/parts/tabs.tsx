import { hrefOf } from '../route.js';
import { Text } from './text.js';

export function Tabs({ section, names, current }: { section: string; names: string[]; current: string }) {
  return (
    <div class="tabs">
      {names.map((name) => (
        <a key={name} href={hrefOf(section, name)} aria-current={name === current}>
          <Text>{name}</Text>
        </a>
      ))}
    </div>
  );
}
