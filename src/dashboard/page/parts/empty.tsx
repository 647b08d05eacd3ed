import type { RenderableProps } from 'preact';
import { Icon, type IconName } from './icon.js';
import { Text } from './text.js';

export function Empty({ icon, title, children }: RenderableProps<{ icon: IconName; title: string }>) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h1>{title}</h1>
      <p>{children}</p>
    </div>
  );
}

/** Stands in for what has yet to load, or was refused. */
export function Missing({ refusal }: { refusal?: string }) {
  if (refusal === undefined) return null;
  return (
    <Empty icon="unknown" title="This cannot be shown">
      <Text>{refusal}</Text>
    </Empty>
  );
}
