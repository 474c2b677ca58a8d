import * as v from 'valibot';
import { stateWatcher } from '../../core/fleet/state';
import { queueMessage, steerThrough } from '../../core/record/inbox';
import { askUser } from '../../core/record/questions';
import { recordSafely } from '../../core/record/recording';
import { logError } from '../../data/os/debug-log';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { type Answer, choiceAmong } from '../../domain/question';
import { textInput } from './offer';
import type { Tap } from './tap';

/** The questions that Codex's models ask without waiting. Each answer is a message, also after the turn has ended. */

const AsideSchema = v.object({
  type: v.literal('agentMessage'),
  delivery: v.literal('async'),
  id: v.string(),
  text: v.string(),
  questions: v.nullish(v.array(v.object({ title: v.string(), options: v.nullish(v.array(v.string())) }))),
});
const REPLY_TAG = 'send_user_message_question_reply';
const TypedSchema = v.object({ type: v.literal('userMessage'), clientId: v.string(), content: v.array(v.unknown()) });

interface Asides {
  /** The user has sent this text. Unless it is an answer, it stands for the answers to all that is open. */
  supersede(text: string): void;
}

export function relayAsides(agent: AgentPaths, tap: Tap): Asides {
  const open = new Set<string>();
  const answers = new Set<string>();

  /** A model may sleep until its answer comes, and no hook ends that. At rest, the answer is a message like any other. */
  async function steer(words: string, said: string): Promise<void> {
    const currentState = stateWatcher(agent);
    // Codex would cut off a reply that is on its way, and tell nobody what that had cost.
    await waitUntil(() => !tap.thread?.turn || !!currentState().spent.reply, Number.POSITIVE_INFINITY);
    const { id: threadId, turn: expectedTurnId } = tap.thread ?? {};
    if (!expectedTurnId) return;
    await steerThrough(agent, async (taken) => {
      const input = await textInput(tap.call, taken === words ? said : taken);
      await tap.call('turn/steer', { threadId, expectedTurnId, input });
    });
  }

  async function ask({ id, text, questions }: v.InferOutput<typeof AsideSchema>): Promise<void> {
    open.add(id);
    const asked = questions ?? [{ title: text, options: [] }];
    const askings = asked.map(({ title, options }) => ({
      ...choiceAmong(title, options?.map((label) => ({ label })) ?? []),
      freeText: true,
      isLasting: true,
    }));
    async function hand(given: Answer[]): Promise<boolean> {
      const replies = given.flatMap(({ accepted, chosen }, at) => {
        const questionItemId = JSON.stringify(['request_user_input_async', id, at]);
        return accepted ? { answer: chosen.join(', '), question: asked[at]?.title ?? '', questionItemId } : [];
      });
      if (!replies.length) return true;
      const words = replies.map(({ question, answer }) => `${question.replace(/^/gm, '> ')}\n\n${answer}`).join('\n\n');
      answers.add(words);
      recordSafely(agent, (recording) => queueMessage(recording, { text: words, urgency: 'now' }));
      // In this form, the interface takes the questions off its own list.
      const said = questions ? `<${REPLY_TAG}>\n${JSON.stringify(replies)}\n</${REPLY_TAG}>` : words;
      steer(words, said).catch((error) => logError('answering Codex', error));
      return true;
    }
    await askUser(agent, askings, { isOver: () => !open.has(id), hand });
    open.delete(id);
  }

  tap.listen(async ({ method, params: { threadId, item } }) => {
    if (method === 'opened') open.clear();
    if (method !== 'item/completed' || threadId !== tap.thread?.id) return;
    if (v.is(AsideSchema, item)) await ask(item);
    else if (v.is(TypedSchema, item)) {
      // Only what the user types in the pane has an id from its client.
      const typed = JSON.stringify(item.content);
      for (const id of open) if (!typed.includes(REPLY_TAG) || typed.includes(id)) open.delete(id);
    }
  });

  return {
    supersede(text): void {
      if (![...answers].some((answer) => text.includes(answer))) open.clear();
    },
  };
}
