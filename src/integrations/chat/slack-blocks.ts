import type { ChatPostMessageArguments, ViewsOpenArguments } from '@slack/web-api';
import type { Card } from './platform.js';

type Block = Extract<ChatPostMessageArguments, { blocks: unknown }>['blocks'][number];

export const TEXT_FIELD = 'text';
/** The most that Slack's field takes. */
const TEXT_CHARACTERS = 3000;

/** Slack reads no markup, mention or link in this kind of text. */
const plain = (text: string) => ({ type: 'plain_text', text, emoji: false }) as const;

/** Unfolded, so that no part of a call hides behind "See more". */
const section = (text: string): Block => ({ type: 'section', text: plain(text), expand: true });

/** The top-level `text` is read as markup, so it holds only words of ours. */
export function messageOf({ headline, preview, status, buttons, link }: Card) {
  const elements = buttons.map(({ label, data, look }, index) => ({
    type: 'button' as const,
    action_id: `answer-${index}`,
    text: plain(label),
    value: data,
    style: look,
  }));
  const blocks: Block[] = [
    { type: 'header', text: plain(headline) },
    ...(preview ? [section(preview)] : []),
    { type: 'divider' },
    section(status),
  ];
  if (elements.length > 0) blocks.push({ type: 'actions', elements });
  if (link)
    blocks.push({ type: 'context', elements: [{ type: 'mrkdwn', text: `<${link}|Open in the dashboard>` }] });
  return { text: headline, blocks };
}

/** For one person's eyes. */
export const remarkOf = (words: string) => ({ text: 'A note from handraise', blocks: [section(words)] });

/** A form needs no scope to read the channel, as a reply in a thread would, and no remark there passes for an answer. */
export function formOf(request: string, metadata: string): ViewsOpenArguments['view'] {
  return {
    type: 'modal',
    title: plain('Your answer'),
    submit: plain('Send'),
    private_metadata: metadata,
    blocks: [
      {
        type: 'input',
        block_id: TEXT_FIELD,
        label: plain(request),
        element: {
          type: 'plain_text_input',
          action_id: TEXT_FIELD,
          multiline: true,
          max_length: TEXT_CHARACTERS,
        },
      },
    ],
  };
}
