import type { Harnesses } from '../core/harness/harness';
import { queuedMessages, readInbox } from '../core/record/inbox';
import { offerOf } from '../core/runtime/offers';
import type { AgentPaths } from '../data/store/paths';
import { describePrompt } from '../domain/prompt';
import { listing } from '../domain/table';
import { oneLine, visible } from '../domain/text';
import type { Result } from './action';
import { command } from './inputs';

/** What `send` shows when it sends nothing. */

export function listQueue(agent: AgentPaths): Result {
  const { name } = agent;
  const messages = queuedMessages(agent);
  const rows = messages.map((message) => [
    message.id,
    message.cause ?? 'you',
    message.urgency ?? 'when free',
    oneLine(describePrompt(message), 100),
  ]);
  const { dropped = [] } = readInbox(agent);
  return {
    message: [
      listing(['ID', 'FROM', 'WHEN', 'TEXT'], rows, `No message waits for ${name}.`),
      ...dropped.map((message) => `Not delivered: ${visible(describePrompt(message))}`),
    ].join('\n'),
    data: { agent: name, messages, dropped },
    next: messages.slice(-1).map(({ id }) => command('send', name, '--withdraw', id)),
  };
}

export async function listCommands(agent: AgentPaths, harnesses: Harnesses): Promise<Result> {
  const { commands } = await offerOf(agent, harnesses);
  const rows = commands.map(({ name, hint = '', description }) => [
    oneLine(`/${name} ${hint}`, 50),
    oneLine(description, 100),
  ]);
  return {
    message: listing(['COMMAND', 'WHAT IT DOES'], rows, `${agent.name} has no command that we can run.`),
    data: { agent: agent.name, commands },
  };
}

export async function listModels(agent: AgentPaths, harnesses: Harnesses): Promise<Result> {
  const { models } = await offerOf(agent, harnesses);
  const rows = models.map(({ id, title = '' }) => [oneLine(id, 200), oneLine(title, 100)]);
  return {
    message: listing(['MODEL', 'NAME'], rows, `The harness of ${agent.name} lists no models.`),
    data: { agent: agent.name, models },
  };
}
