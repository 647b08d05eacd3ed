import { homedir } from 'node:os';
import { join } from 'node:path';
import { HandraiseError, toError } from '../../base/error.js';
import type { OutsideFloor } from '../../runtime/ports/outside-floor.js';

/** Loads the adapter, and with it the native lock. Returns the way to make a store's `outsideFloors`. */
export async function loadVoicemode(conch: string): Promise<(storeId: string) => Map<string, OutsideFloor>> {
  if (process.platform === 'win32') {
    throw new HandraiseError(
      'invalid_config',
      'conch.voicemode does not work on Windows, where voicemode takes another kind of lock. Set it to false.',
    );
  }
  const { VoicemodeFloor } = await import('./voicemode-floor.js').catch((cause: unknown) => {
    throw new HandraiseError(
      'invalid_config',
      'conch.voicemode needs the optional package fs-ext-extra-prebuilt, which could not be loaded. ' +
        `Run "npm install fs-ext-extra-prebuilt", or set conch.voicemode to false. ${toError(cause).message}`,
      { cause },
    );
  });
  // voicemode's own VOICEMODE_BASE_DIR does not move its lock file.
  const home = join(homedir(), '.voicemode');
  return (store) => new Map([[conch, new VoicemodeFloor(home, { store, conch })]]);
}
