import type { AgentPaths } from '../../data/store/paths';
import type { Offer } from '../../domain/offer';
import { commandIn, isPlainText, type Prompt, type PromptRequest } from '../../domain/prompt';
import { problemOf, Refusal, usageError } from '../../domain/refusal';
import { listAll, listSome } from '../../domain/text';
import type { Seat } from '../harness/driving';
import type { Harness, Harnesses } from '../harness/harness';
import { launchableHarness } from '../harness/lookup';
import { imagesAt } from '../record/images';
import { placeOfUrgent, readInbox } from '../record/inbox';
import { specOf } from '../record/recording';
import { offerAt, offerOf, seatOf } from './offers';

/** Gives the text in the one form that every harness takes for a command. */
function requireCommand(text: string, { commands }: Offer, { title }: Harness): string {
  const { name, args } = commandIn(text) ?? {};
  if (!name) throw usageError('A command begins with a slash.', 'For example: /compact');
  if (commands.some((command) => command.name === name)) return `/${name} ${args}`.trimEnd();
  const known = listSome(commands.map((command) => `/${command.name}`));
  throw new Refusal(
    'no_such_command',
    `${title} has no command /${name} that we can run.`,
    known ? `It has ${known}.` : 'Send it a plain message.',
  );
}

/** Refuses what the harness cannot take, so that nothing is ever sent as something else. */
export async function vetPrompt(
  request: PromptRequest,
  harness: Harness,
  seat: Seat,
  offer = (): Promise<Offer> => offerAt(harness, seat),
): Promise<Prompt> {
  const { title, driving } = harness;
  const images = request.images?.length ? imagesAt(request.images) : undefined;
  const prompt = { ...request, isCommand: request.isCommand || undefined, images };
  if (isPlainText(prompt)) return prompt;
  if (!driving) throw new Refusal('not_supported', `${title} takes only text from here.`, 'Send it a plain message.');
  const modes = Object.keys(driving.modes);
  if (prompt.mode && !driving.modes[prompt.mode]) {
    const hint = modes.length ? `It has ${listAll(modes, 'and')}.` : 'It has no modes, so leave that out.';
    throw new Refusal('no_such_mode', `${title} has no mode ${prompt.mode}.`, hint);
  }
  const offered = prompt.isCommand ? await offer() : undefined;
  if (offered) prompt.text = requireCommand(prompt.text, offered, harness);
  const problem = await driving.refuse?.(prompt, seat, async () => offered ?? offer());
  if (problem) throw new Refusal(problem.code, problem.message, problem.hint);
  return prompt;
}

/** A message comes after those that wait, and so goes to the last model that they name. */
function seatAfterQueue(agent: AgentPaths, isUrgent: boolean): Seat {
  const seat = seatOf(agent);
  const { messages } = readInbox(agent);
  const before = isUrgent ? messages.slice(0, placeOfUrgent(messages)) : messages;
  const model = before.findLast((message) => message.model)?.model;
  return model ? { ...seat, model, state: seat.state && { ...seat.state, model } } : seat;
}

export async function vetMessage(
  agent: AgentPaths,
  request: PromptRequest,
  harnesses: Harnesses,
  isUrgent: boolean,
): Promise<Prompt> {
  if (isPlainText(request)) return { text: request.text };
  const harness = launchableHarness(harnesses, agent.name, specOf(agent));
  return vetPrompt(request, harness, seatAfterQueue(agent, isUrgent), () => offerOf(agent, harnesses));
}

/** An old prompt is sent again, perhaps to another model or harness than it was meant for. What waits will be dropped. */
export async function vetAgain(agent: AgentPaths, prompt: Prompt, harnesses: Harnesses): Promise<void> {
  const { text, isCommand } = prompt;
  const request = { text, isCommand, images: prompt.images?.map(({ path }) => path) };
  const harness = launchableHarness(harnesses, agent.name, specOf(agent));
  await vetPrompt(request, harness, seatOf(agent), () => offerOf(agent, harnesses)).catch((error) => {
    const { code, message } = problemOf(error);
    throw new Refusal(code, message, 'Nothing was changed. Roll it back, and send it another prompt.');
  });
}
