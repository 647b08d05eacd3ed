import { describe, expect, test } from 'vitest';
import { startChat } from '../../src/integrations/chat/index.js';
import { openChat, PLATFORMS } from '../chat/support.js';
import { eventWith } from '../support/runtime.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer).for(PLATFORMS)('$name on PostgreSQL', ({ start }) => {
  test('a replica takes over the bot, and ends the message that the first posted', async () => {
    const { hr, another, chat, fay, gus, refund, warnings } = await openChat(start, {
      store: scratchStore().url,
    });
    const replica = await another();
    await startChat(replica.hr);
    await refund({ approvers: { group: 'finance', count: 2 } });
    await chat.press(fay, await chat.message('Refund'), 'Approve');
    await chat.message('1 of 2');
    const before = await hr.lastSeq();

    await hr.close();
    await eventWith(replica.hr, { kind: 'handraise-listener', event: 'claim' }, before);
    if (chat.name === 'slack') await chat.called(chat.methods.listen, 2);
    await chat.until(() => chat.listeners() === 1);
    await chat.press(gus, chat.messages[0], 'Approve');

    await chat.message('Approved by fay and gus.');
    expect([chat.messages.length, warnings, replica.warnings]).toEqual([1, [], []]);
  });
});
