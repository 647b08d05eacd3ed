import { eventName, messageRemarks } from '../../../text/describe.js';
import type { ActorTree } from '../../view/actor-views.js';
import { Text } from '../parts/text.js';
import { Elapsed, TimeLeft, useNow } from '../parts/time.js';

/** A process that has the machine takes what is due well within this. */
const OVERDUE_MS = 2000;

export type Waiting = ActorTree['waiting'][number];

/** A timer or a message. `machine` is the user's machine that a process needs to handle it. */
export function WaitingLine({ waiting, machine }: { waiting: Waiting; machine?: string }) {
  const { type, event, dueAt, to, stuck } = waiting;
  const lateMs = useNow() - Date.parse(dueAt);
  const remarks = [
    stuck ? `next try of a ${type}` : type,
    to && `to ${to.kind} ${to.id}`,
    ...messageRemarks(waiting),
  ];
  return (
    <li class="line waiting">
      <span class="grow stack">
        <b>
          <Text>{eventName(event)}</Text>
        </b>
        <span class="faint">
          <Text>{remarks.filter(Boolean).join(' · ')}</Text>
        </span>
      </span>
      {lateMs < 0 ? <TimeLeft until={dueAt} /> : <Elapsed since={dueAt} suffix=" overdue" />}
      {lateMs > OVERDUE_MS && (
        <p class="why">
          <Text>
            {machine
              ? `Only a process that has the machine "${machine}" can handle this, and none has. Start your program: it is kept until then.`
              : 'Any process that has the store open handles this, and none has. "handraise doctor" may say why.'}
          </Text>
        </p>
      )}
    </li>
  );
}
