import type { WorkspaceLocation, Task } from '../../../index.js';
import { Prose, Text } from '../parts/text.js';
import { Ago } from '../parts/time.js';

export function workspaceInWords(workspace: Task['workspace']): string {
  if (!workspace) return "The dispatcher's own folder";
  if (workspace.type === 'scratch') return 'An empty folder';
  if (workspace.type === 'folder') return `The folder ${workspace.path}`;
  return `A worktree of ${workspace.repository}${workspace.base ? `, from ${workspace.base}` : ''}`;
}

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
      {comments.map((note) => (
        <Note {...note} />
      ))}
    </>
  );
}

export function Note({ kind, by, at, text }: Task['comments'][number]) {
  return (
    <div class="note">
      <p class="faint">
        <Text>{`${by} · ${kind}`}</Text> · <Ago at={at} />
      </p>
      <Prose>{text}</Prose>
    </div>
  );
}
