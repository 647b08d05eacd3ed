import type { RenderableProps } from 'preact';
import { Text } from './text.js';

interface LinkLineProps {
  href: string;
  title: string;
  /** Stands below the title. */
  remark?: string;
}

/** A row of a list that leads somewhere. Its children stand at its end. */
export function LinkLine({ href, title, remark, children }: RenderableProps<LinkLineProps>) {
  return (
    <a class="line" href={href}>
      <span class="grow stack">
        <b>
          <Text>{title}</Text>
        </b>
        <span class="faint">
          <Text>{remark}</Text>
        </span>
      </span>
      {children}
    </a>
  );
}
