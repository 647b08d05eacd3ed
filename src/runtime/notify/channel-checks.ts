import { WaitLimit } from '../../base/wait-limit.js';
import { chatPlatformsIn, PLATFORMS, type ChannelSettings, type PlatformName } from '../config/channels.js';
import type { Config } from '../config/config.js';
import type { Context } from '../context.js';
import { statesWithin } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { probe, type Processes } from '../engine/processes.js';
import { endOfDelay } from '../engine/lease.js';
import type { Finding } from '../engine/store-upkeep.js';
import { storedPeople } from '../people/person-kind.js';
import type { SessionContext } from '../prompts/session-context.js';
import { listenerKind, type StoredListener } from './listener-kind.js';
import { notificationKind } from './notification-kind.js';
import { concernOf, isFor } from './waiting-item.js';

// Whether the configured channels work, for whoever asks and for doctor. These only read.

const START_ONE = 'Start "handraise serve", "work" or "inbox" with the bot\'s token, or call startChat(hr).';

interface Channel extends ChannelSettings {
  platform: PlatformName;
}

interface Inspection {
  reader: ActorReader;
  processes: Processes;
  now: number;
}

/** What the store calls a channel. */
export const channelName = (platform: PlatformName, { id }: ChannelSettings): string => `${platform}:${id}`;

const channelsOf = (config: Config): Channel[] =>
  chatPlatformsIn(config).flatMap((platform) =>
    config[platform].channels.map((channel) => ({ platform, ...channel })),
  );

const nameOf = ({ platform, id }: Channel) => `the ${PLATFORMS[platform]} channel ${id}`;

/** Gives the way to warn an asker whose prompt is for a channel that nothing serves, if there are any channels. */
export function channelWarner({ config, engine }: Context): SessionContext['warnIfUnserved'] {
  const channels = channelsOf(config);
  if (channels.length === 0) return undefined;
  return async (prompt) => {
    if (!prompt.snapshot.hasTag('undecided')) return;
    const inspection = { reader: engine.stored, processes: engine.processes, now: engine.clock.now() };
    const wanted = channels.filter((channel) => isFor(channel, concernOf(prompt)));
    // The prompt is stored, so a store that stalls or fails now must cost its asker only the warning.
    const look = engine.within(WaitLimit.of(engine.clock, { wait: 0 }), findUnserved(inspection, wanted));
    for (const { message, mend } of await look.catch(() => [])) engine.warn(new Error(`${message} ${mend}`));
  };
}

export async function checkChannels(inspection: Inspection, config: Config): Promise<Finding[]> {
  const { reader } = inspection;
  const channels = channelsOf(config);
  const people = await storedPeople(reader);
  const failing = await reader.find(notificationKind, {
    states: statesWithin(notificationKind.machine, 'backingOff'),
  });
  const findings = await findUnserved(inspection, channels);
  const add = (message: string, mend: string) => findings.push({ severity: 'problem', message, mend });

  for (const platform of chatPlatformsIn(config)) {
    if (people.some(({ accounts }) => accounts[platform] !== undefined)) continue;
    add(
      `Nobody has a ${PLATFORMS[platform]} account, so nobody can answer there.`,
      `Run "handraise chat ${platform}".`,
    );
  }
  for (const channel of channels) {
    for (const group of channel.groups ?? []) {
      if (people.some(({ groups }) => groups.includes(group))) continue;
      add(
        `Nobody is in the group "${group}", which ${nameOf(channel)} names.`,
        'Correct the name, or add its people with "handraise people add".',
      );
    }
    const name = channelName(channel.platform, channel);
    if (failing.some(({ snapshot }) => snapshot.context.about.channel === name))
      add(`Messages to ${nameOf(channel)} are failing.`, '"handraise log --kind notification" says why.');
  }
  return findings;
}

async function findUnserved(inspection: Inspection, channels: Channel[]): Promise<Finding[]> {
  if (channels.length === 0) return [];
  const listeners = await inspection.reader.find(listenerKind, {});
  const live: StoredListener[] = [];
  for (const listener of listeners) if (await isLive(inspection, listener)) live.push(listener);

  return channels.flatMap((channel): Finding[] => {
    const name = channelName(channel.platform, channel);
    const serves = ({ snapshot }: StoredListener) => snapshot.context.channels.includes(name);
    if (live.some(serves)) return [];
    const fault = listeners.findLast(serves)?.snapshot.context.fault;
    const isOutdated = live.some(({ id }) => id.startsWith(`${channel.platform}:`));
    const message = `Nothing is running for ${nameOf(channel)}, so nothing is sent or answered there.`;
    const restart = 'The process that has the bot read its config before that channel was there. Restart it.';
    const mend = isOutdated ? restart : fault ? `Its last listener failed: ${fault}` : START_ONE;
    return [{ severity: 'problem', message, mend }];
  });
}

async function isLive({ processes, now }: Inspection, listener: StoredListener): Promise<boolean> {
  const { holder } = listener.snapshot.context;
  if (!holder || (endOfDelay(listener, 'lease') ?? 0) <= now) return false;
  return (await probe(processes, holder)).verdict !== 'gone';
}
