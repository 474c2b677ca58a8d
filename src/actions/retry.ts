import * as v from 'valibot';
import { viewAgent } from '../core/fleet/agent-reader';
import { findRetry, type Retry } from '../core/restore/retry';
import { interruptAndRestore, planRollback } from '../core/restore/rollback';
import { deliver } from '../core/runtime/send';
import { vetAgain } from '../core/runtime/vet';
import { findAgent } from '../data/store/workspace';
import { describePrompt } from '../domain/prompt';
import { problemOf, Refusal } from '../domain/refusal';
import { oneLine, plural } from '../domain/text';
import { type Context, defineAction } from './action';
import { command, promptText, requirePerson, wholeNumber } from './inputs';
import { CHOICE_INPUTS, CONFLICT_OPTIONS, KEEP_LIST, restorePlan, restoreResult } from './restore-wording';

const RetrySchema = v.object({
  agent: v.string(),
  turn: v.optional(wholeNumber(0)),
  prompt: v.optional(promptText),
  ...CHOICE_INPUTS,
});

function retryOf(input: v.InferOutput<typeof RetrySchema>, { root, cwd, harnesses }: Context): Retry {
  const { turn, prompt, keep, keepConflicts, force } = input;
  const agent = findAgent(root, input.agent);
  const found = findRetry({ agent, turn, prompt, files: { only: [], keep, keepConflicts, force, cwd } }, harnesses);
  if (found.prompt.isCommand) requirePerson("run a harness's command");
  return found;
}

function imageLines(count: number): string[] {
  return count
    ? [`The prompt goes without the ${plural(count, 'image')} that it had. Give that again with \`send --image\`.`]
    : [];
}

export const retry = defineAction({
  usage: 'retry <agent> [turn]',
  summary: 'Roll back to before the prompt that holds a turn, by default the last, and send it again',
  examples: ['retry auth', 'retry auth 12 --prompt "Add rate limiting, with no new dependency"'],
  options: { '--prompt <text>': 'send this in place of the old prompt', ...CONFLICT_OPTIONS },
  lists: KEEP_LIST,
  effect: 'overwrites',
  input: RetrySchema,
  async plan(input, context) {
    const { rollback, turn, prompt, droppedImages } = retryOf(input, context);
    await vetAgain(rollback.agent, prompt, context.harnesses);
    const title = `Retry the prompt of turn ${turn} of ${input.agent}?`;
    const plan = restorePlan(title, planRollback(rollback, context.harnesses));
    const lines = [
      ...plan.lines,
      `Then ${prompt.isCommand ? 'runs' : 'sends'}: ${oneLine(describePrompt(prompt), 200)}`,
      ...imageLines(droppedImages),
    ];
    return { ...plan, lines, data: { turn, prompt: prompt.text, droppedImages } };
  },
  async apply(input, context, approved) {
    let found = retryOf(input, context);
    if (!approved) await vetAgain(found.rollback.agent, found.prompt, context.harnesses);
    const findAgain = (): Retry['rollback'] => {
      found = retryOf({ ...input, turn: found.turn }, context);
      return found.rollback;
    };
    const restored = await interruptAndRestore(findAgain, context, approved);
    const { rollback, turn, prompt, droppedImages } = found;
    const { agent } = rollback;
    const undo = command('undo', agent.name);
    try {
      deliver(agent, context.harnesses, prompt);
    } catch (error) {
      const { code, message, hint } = problemOf(error);
      throw new Refusal(code, `Rolled back, but the prompt was not sent: ${message}`, `${hint} \`${undo}\` goes back.`);
    }
    const { status, pauseAsked } = viewAgent(agent);
    const which = input.prompt === undefined ? 'its prompt again' : 'the new prompt';
    const sent = `${pauseAsked ? 'queued' : 'sent'} ${which}${prompt.mode ? `, in ${prompt.mode} mode as before` : ''}`;
    const { message, data } = restoreResult(`Rolled ${agent.name} back to before turn ${turn}, and ${sent}.`, restored);
    return {
      message: [message, ...imageLines(droppedImages)].join('\n'),
      data: { ...data, turn, prompt: prompt.text, status, droppedImages },
      next: [command(pauseAsked ? 'resume' : 'wait', agent.name), undo],
    };
  },
});
