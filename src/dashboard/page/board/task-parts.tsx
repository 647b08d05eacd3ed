import type { WorkspaceLocation, Task } from '../../../index.js';
import { Text } from '../parts/text.js';
import { Ago } from '../parts/time.js';

export function Workspace({ place }: { place?: WorkspaceLocation }) {
  if (!place) return null;
  return (
    <>
      <h2>Workspace</h2>
      <p class="prose code">
        <Text>{place.branch ? `${place.folder}\non the branch ${place.branch}` : place.folder}</Text>
      </p>
    </>
  );
}

export function Comments({ comments }: Pick<Task, 'comments'>) {
  if (comments.length === 0) return null;
  return (
    <>
      <h2>Notes</h2>
      {comments.map(({ kind, by, at, text }) => (
        <div class="note">
          <p class="faint">
            <Text>{`${by} · ${kind}`}</Text> · <Ago at={at} />
          </p>
          <p class="prose">
            <Text>{text}</Text>
          </p>
        </div>
      ))}
    </>
  );
}
