import { isDeepStrictEqual } from 'node:util';
import { isMap, parse, parseDocument } from 'yaml';
import type { PlatformName } from '../../internal.js';
import { isRecord } from '../../text/describe.js';
import { editSettings } from '../hook/settings-file.js';

/** Gives a platform its first channel, and keeps the comments. Gives false, and changes nothing, if more would change. */
export function addFirstChannel(path: string, platform: PlatformName, id: string): Promise<boolean> {
  const channels = [{ id: platform === 'telegram' ? Number(id) : id }];
  return editSettings(path, (text) => {
    const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
    const plain = text.replaceAll(/\r\n?/g, '\n');
    const before: unknown = parse(plain);
    const settings = isRecord(before) ? before : {};
    const section = isRecord(settings[platform]) ? settings[platform] : {};
    const edited = Object.hasOwn(settings, platform)
      ? withKey(plain, platform, channels)
      : appended(plain, platform, id);
    const document = parseDocument(edited);
    const isRight =
      document.errors.length === 0 &&
      isDeepStrictEqual(document.toJS(), { ...settings, [platform]: { ...section, channels } });
    return isRight ? edited.replaceAll('\n', lineEnd) : text;
  });
}

export const channelLines = (platform: PlatformName, id: string): string[] => [
  `${platform}:`,
  '  channels:',
  `    - id: ${id}`,
];

/** It leaves the rest as it was written, which printing the document again would not. */
const appended = (text: string, platform: PlatformName, id: string) =>
  `${text}${/(^|\n)$/.test(text) ? '' : '\n'}${channelLines(platform, id).join('\n')}\n`;

function withKey(text: string, platform: PlatformName, channels: object[]): string {
  const document = parseDocument(text);
  if (isMap(document.get(platform))) document.setIn([platform, 'channels'], document.createNode(channels));
  else document.set(platform, document.createNode({ channels }));
  return document.toString({ lineWidth: 0, flowCollectionPadding: true });
}
