import * as v from 'valibot';
import { OptionSchema } from '../../core/harness/parsing';
import { askUser } from '../../core/record/questions';
import { logError } from '../../data/os/debug-log';
import { waitUntil } from '../../data/os/waiting';
import { ALWAYS, type Answer, type Asking, choiceAmong, permissionFor, type Question } from '../../domain/question';
import { listAll } from '../../domain/text';
import type { Handlers, Link } from './link';
import { deniesSome } from './permissions';
import { implementInMode, namesMode, PLAN_TOOL, planIn } from './plans';
import { IdSchema } from './schemas';
import { ToolSchema } from './turns';

const CallSchema = v.optional(v.object({ callID: v.string() }));
const PermissionSchema = v.object({
  id: IdSchema,
  permission: v.string(),
  patterns: v.optional(v.array(v.string()), []),
  /** The patterns that the answer `always` allows. */
  always: v.optional(v.array(v.string()), []),
  metadata: v.optional(v.unknown()),
  tool: CallSchema,
});
const QuestionsSchema = v.object({
  id: IdSchema,
  tool: CallSchema,
  questions: v.array(
    v.object({
      question: v.string(),
      options: v.array(OptionSchema),
      multiple: v.optional(v.boolean()),
      custom: v.optional(v.boolean(), true),
    }),
  ),
});

/** With `--auto`, OpenCode's terminal allows a request by itself within this time, and nobody need be called. */
const GRACE_MS = 500;
/** These are about more than the call: a folder outside the project, and a call that is made again and again. */
const BEYOND_THE_CALL = ['external_directory', 'doom_loop'];

/** OpenCode keeps this in memory, and puts it before every rule in its settings, also one that denies. */
function scopeOf({ permissions }: Link, permission: string, patterns: string[]): Question['always'] {
  if (!patterns.length) return undefined;
  const what = patterns.includes('*') ? `every ${permission}` : `${permission}: ${listAll(patterns, 'and')}`;
  const allows = permissions && deniesSome(permissions, permission) ? `${what}, even if your settings deny it` : what;
  return { allows, lasts: 'for this agent and its subagents, until its OpenCode exits or reloads' };
}

/** Posts OpenCode's permission requests and questions. Its own dialog stays open, and the first answer wins. */
export function relayQuestions(link: Link): Handlers {
  const { agent, api } = link;
  const calls = new Map<string | undefined, v.InferOutput<typeof ToolSchema>>();
  const open = new Set<string>();
  const aboutEdits = new Set<string>();

  async function ask(
    id: string,
    askings: Asking[],
    hand: (answers: Answer[]) => Promise<unknown>,
    carriesMessage: (answer: Answer) => boolean,
  ): Promise<void> {
    const isOver = (): boolean => !open.has(id) || !link.isBusy;
    open.add(id);
    if (await waitUntil(isOver, GRACE_MS)) return;
    await askUser(agent, askings, {
      isOver,
      carriesMessage,
      hand: (answers) =>
        hand(answers).then(
          () => true,
          (error) => {
            logError('answering OpenCode', error);
            return false;
          },
        ),
    });
  }

  const close = (data: unknown): void => void open.delete(v.parse(v.object({ requestID: v.string() }), data).requestID);

  return {
    prompt: () => void (link.isBusy || calls.clear()),
    tool(data): void {
      const call = v.parse(ToolSchema, data);
      calls.set(call.callID, call);
    },
    async 'permission.asked'(data): Promise<void> {
      // `opencode run` refuses by itself.
      if (link.isHeadless) return;
      const { id, permission, patterns, always, metadata, tool } = v.parse(PermissionSchema, data);
      const call = calls.get(tool?.callID);
      const asking = permissionFor(call?.tool ?? permission, call?.args ?? metadata, scopeOf(link, permission, always));
      if (permission === 'edit') aboutEdits.add(id);
      if (BEYOND_THE_CALL.includes(permission)) asking.text += `\nIt asks for ${permission}: ${patterns.join(', ')}`;
      const reply = ([answer]: Answer[]): Promise<unknown> =>
        api.post(
          `/permission/${id}/reply`,
          answer?.accepted
            ? { reply: answer.chosen.includes(ALWAYS) ? 'always' : 'once' }
            : { reply: 'reject', message: answer?.message },
        );
      await ask(id, [asking], reply, ({ accepted }) => !accepted);
    },
    async 'question.asked'(data): Promise<void> {
      const { id, questions, tool } = v.parse(QuestionsSchema, data);
      const decline = (): Promise<unknown> => api.post(`/question/${id}/reject`);
      // A session that began in a terminal keeps its tool for questions, and here would wait for ever.
      if (link.isHeadless) return void (await decline());
      const isPlan = calls.get(tool?.callID)?.tool === PLAN_TOOL;
      const askings = questions.map(({ question, options, multiple, custom }) =>
        isPlan
          ? planIn(question, link)
          : {
              ...choiceAmong(question, options),
              multiple,
              freeText: custom,
            },
      );
      const isForMode = (answer: Answer): boolean => isPlan && namesMode(answer);
      const reply = (answers: Answer[]): Promise<unknown> => {
        const forMode = answers.find(isForMode);
        if (forMode) return implementInMode(link, forMode, decline);
        if (!answers.every(({ accepted }) => accepted)) return decline();
        return api.post(`/question/${id}/reply`, { answers: answers.map(({ chosen }) => (isPlan ? ['Yes'] : chosen)) });
      };
      await ask(id, askings, reply, isForMode);
    },
    'permission.replied'(data): void {
      const { requestID, reply } = v.parse(v.object({ requestID: v.string(), reply: v.string() }), data);
      if (aboutEdits.delete(requestID) && reply === 'always') link.mayAlwaysEdit = true;
      close(data);
    },
    'question.replied': close,
    'question.rejected': close,
  };
}
