import { useState } from 'preact/hooks';
import { ACTIVITY_WORDS, childName, timesThrown } from '../../../text/actor-words.js';
import { eventName } from '../../../text/describe.js';
import type { ActorTree as Branch } from '../../view/actor-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { Badge } from '../parts/badge.js';
import { LinkLine } from '../parts/link-line.js';
import { Text } from '../parts/text.js';
import { hrefOf } from '../route.js';
import { WaitingLine, type Waiting } from './waiting.js';

type Member = Branch['children'][number];

const branchesOf = (branch: Branch): Branch[] => [branch, ...branch.children.flatMap(branchesOf)];

const topicsOf = (tree: Branch): string[] =>
  branchesOf(tree)
    .flatMap((branch) => [branch, ...branch.children.flatMap(({ request }) => request ?? [])])
    .map(({ kind, id }) => topics.actor(kind, id));

/** A child's kind is its root's, a slash and more. */
const machineOf = (kind: string) => kind.replace(/\/.*/s, '');

/** All that is below one of the users' actors, and all that it has yet to handle. */
export function ActorTree({ kind, id }: { kind: string; id: string }) {
  const [followed, follow] = useState([topics.actor(kind, id)]);
  const { value: tree } = useLive(
    async () => {
      const latest = await read<Branch>('view/tree', { kind, id });
      follow(topicsOf(latest));
      return latest;
    },
    { topics: followed },
  );
  if (!tree) return null;
  return (
    <>
      {branchesOf(tree).flatMap((branch) =>
        branch.waiting.map((waiting) => <Stuck actor={branch} waiting={waiting} />),
      )}
      {tree.waiting.length > 0 && <h2>Timers and messages</h2>}
      <Queue branch={tree} />
      {tree.children.length > 0 && <h2>Children and activities</h2>}
      <Children branch={tree} />
    </>
  );
}

function Stuck({ actor: { kind, id }, waiting: { event, stuck } }: { actor: Branch; waiting: Waiting }) {
  if (!stuck) return null;
  return (
    <div class="callout red stuck">
      <b>
        <Text>{`${kind} ${id} has thrown ${timesThrown(stuck.failures)} on "${eventName(event)}"`}</Text>
      </b>
      <pre>
        <Text>{stuck.error}</Text>
      </pre>
      <p>
        Its data is untouched, and it keeps trying. Mend the machine and restart your program, and it goes on.
        {!stuck.question && ' If it keeps throwing, the inbox asks whether to drop the event.'}
      </p>
      {stuck.question && (
        <a class="button" href={hrefOf('inbox', stuck.question)}>
          Retry now, or drop the event
        </a>
      )}
    </div>
  );
}

function Queue({ branch: { kind, waiting, more } }: { branch: Branch }) {
  if (waiting.length === 0) return null;
  return (
    <ol aria-label="Timers and messages">
      {waiting.map((one) => (
        <WaitingLine waiting={one} machine={machineOf(kind)} />
      ))}
      {more?.waiting ? <li class="faint">and {more.waiting.toLocaleString('en')} more, due later</li> : null}
    </ol>
  );
}

function Children({ branch: { children, more } }: { branch: Branch }) {
  if (children.length === 0 && !more?.children) return null;
  return (
    <ol class="tree" aria-label="Children and activities">
      {children.map((child) => (
        <Child key={`${child.kind}/${child.id}`} child={child} />
      ))}
      {more?.children ? (
        <li class="faint">
          and {more.children.toLocaleString('en')} more, in the <a href={hrefOf('actors')}>lists of actors</a>
        </li>
      ) : null}
    </ol>
  );
}

function Child({ child }: { child: Member }) {
  const { kind, id, state, fault, request } = child;
  const remark =
    kind === 'handraise-activity' && !fault ? (ACTIVITY_WORDS[state] ?? 'activity') : `${kind} ${id}`;
  return (
    <li>
      <LinkLine href={hrefOf('actors', kind, id)} title={childName(child)} remark={remark}>
        {(fault ?? state) && <Badge state={fault ?? state} />}
      </LinkLine>
      <div class="below">
        {request && (
          <LinkLine href={hrefOf('inbox', request.id)} title={request.title} remark={request.kind}>
            <Badge state={request.state} />
          </LinkLine>
        )}
        <Queue branch={child} />
        <Children branch={child} />
      </div>
    </li>
  );
}
