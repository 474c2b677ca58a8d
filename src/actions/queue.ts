import { queuedMessages, readInbox, withdrawMessage } from '../core/record/inbox';
import { withRecording } from '../core/record/recording';
import type { AgentPaths } from '../data/store/paths';
import { Refusal } from '../domain/refusal';
import { table } from '../domain/table';
import { oneLine, visible } from '../domain/text';
import type { Result } from './action';
import { command } from './inputs';

/** `send --list` and `send --withdraw`. */

export function listQueue(agent: AgentPaths): Result {
  const { name } = agent;
  const messages = queuedMessages(agent);
  const rows = messages.map(({ id, urgency, cause, text }) => [
    id,
    cause ?? 'you',
    urgency ?? 'when free',
    oneLine(text, 100),
  ]);
  const { dropped = [] } = readInbox(agent);
  return {
    message: [
      rows.length ? table([['ID', 'FROM', 'WHEN', 'TEXT'], ...rows]) : `No message waits for ${name}.`,
      ...dropped.map(({ text }) => `Not delivered: ${visible(text)}`),
    ].join('\n'),
    data: { agent: name, messages, dropped },
    next: messages.slice(-1).map(({ id }) => command('send', name, '--withdraw', id)),
  };
}

export function withdraw(agent: AgentPaths, id: string): Result {
  const { name } = agent;
  const message = withRecording(agent, (recording) => withdrawMessage(recording, id));
  if (!message) {
    throw new Refusal(
      'not_queued',
      `No message ${JSON.stringify(oneLine(id, 80))} waits for ${name}. It may have been delivered.`,
      `\`${command('send', name, '--list')}\` shows those that wait.`,
    );
  }
  return { message: `Took back from ${name}: ${visible(message.text)}`, data: { agent: name, id, text: message.text } };
}
