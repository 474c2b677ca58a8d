import { join } from 'node:path';
import { quote } from 'shell-quote';
import * as v from 'valibot';
import { readState } from '../../core/fleet/state';
import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { OptionSchema } from '../../core/harness/parsing';
import { steerThrough } from '../../core/record/inbox';
import { askUser } from '../../core/record/questions';
import { recordSafely } from '../../core/record/recording';
import { shortPath } from '../../data/os/home';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { ALWAYS, type Answer, type Asking, choiceAmong, permissionFor } from '../../domain/question';
import { listAll } from '../../domain/text';
import type { Notice } from './app-server';
import { closeDialog, SUBAGENT_DIALOG } from './dialogs';
import { folders } from './folders';
import { textInput } from './offer';
import type { Tap } from './tap';

/** Codex's app-server takes the first answer to a question: that of its terminal interface, or ours. */

const CONFIRM_MS = 10_000;
const ChangeSchema = v.looseObject({ path: v.string(), kind: v.looseObject({ move_path: v.nullish(v.string()) }) });
type Change = v.InferOutput<typeof ChangeSchema>;
const EditSchema = v.object({ type: v.literal('fileChange'), id: v.string(), changes: v.array(ChangeSchema) });
const RuleSchema = v.object({ acceptWithExecpolicyAmendment: v.object({ execpolicy_amendment: v.array(v.string()) }) });

const words = v.nullish(v.string());
const QuestionSchema = v.object({
  id: v.string(),
  question: v.string(),
  isOther: v.optional(v.boolean()),
  // Our answers are logged, so a secret is typed in Codex's own terminal.
  isSecret: v.optional(v.literal(false)),
  options: v.nullish(v.array(OptionSchema)),
});
/** The requests of the server that a person answers. */
const RequestSchema = v.variant('method', [
  v.object({
    method: v.literal('item/commandExecution/requestApproval'),
    params: v.object({
      // Codex wants this kind decided at its own terminal.
      kind: v.optional(v.pipe(v.string(), v.notValue('humanCommand'))),
      command: v.string(),
      cwd: words,
      reason: words,
      networkApprovalContext: v.optional(v.unknown()),
      additionalPermissions: v.optional(v.unknown()),
      availableDecisions: v.nullish(v.array(v.unknown()), []),
    }),
  }),
  v.object({
    method: v.literal('item/fileChange/requestApproval'),
    params: v.object({ itemId: v.string(), reason: words, grantRoot: words }),
  }),
  v.object({
    method: v.literal('item/tool/requestUserInput'),
    params: v.object({ questions: v.array(QuestionSchema) }),
  }),
]);

interface Dialog {
  askings: Asking[];
  result(answers: Answer[]): object;
}

/** A decision that also holds for later calls, and the words for it. */
interface Lasting {
  decision: unknown;
  allows: string;
  lasts: string;
}

const IN_SESSION = { decision: 'acceptForSession', lasts: 'in this conversation, until Codex exits' };

function lastingFor(decisions: unknown[]): Lasting | undefined {
  const decision = decisions.find((offered) => v.is(RuleSchema, offered));
  if (!decision) return undefined;
  const start = quote(decision.acceptWithExecpolicyAmendment.execpolicy_amendment);
  return {
    decision,
    allows: `commands that start with \`${start}\`, outside the sandbox`,
    lasts: `in every repo, until you take it out of ${shortPath(join(folders().home, 'rules/default.rules'))}`,
  };
}

function approval(tool: string, input: object, lasting?: Lasting): Dialog {
  const given = Object.entries(input).filter(([, value]) => value !== null && value !== undefined);
  const always = lasting && { allows: lasting.allows, lasts: lasting.lasts };
  return {
    askings: [permissionFor(tool, Object.fromEntries(given), always)],
    result([answer]): object {
      if (!answer?.accepted) return { decision: 'decline' };
      return { decision: (answer.chosen.includes(ALWAYS) && lasting?.decision) || 'accept' };
    },
  };
}

/** Gives nothing for a request that cannot be shown whole. `edits` has the changes of each edit under way, by its id. */
function dialogOf(notice: Notice, edits: ReadonlyMap<string, Change[]>): Dialog | undefined {
  const parsed = v.safeParse(RequestSchema, notice);
  if (!parsed.success) return undefined;
  const { method, params } = parsed.output;
  if (method === 'item/commandExecution/requestApproval') {
    const { kind: _, availableDecisions, ...input } = params;
    return approval('Bash', input, lastingFor(availableDecisions));
  }
  if (method === 'item/fileChange/requestApproval') {
    const { itemId, reason, grantRoot } = params;
    const changes = edits.get(itemId);
    if (!changes) return undefined;
    const files = changes.flatMap(({ path, kind }) => [path, kind.move_path ?? []].flat()).map(shortPath);
    const lasting = grantRoot ? undefined : { ...IN_SESSION, allows: `patches to ${listAll(files, 'and')}` };
    return approval('apply_patch', { changes, reason, grantRoot }, lasting);
  }
  const { questions } = params;
  return {
    askings: questions.map(({ question, options, isOther }) => ({
      ...choiceAmong(question, options ?? []),
      freeText: isOther,
    })),
    result: (answers) => ({
      answers: Object.fromEntries(questions.map(({ id }, at) => [id, { answers: answers[at]?.chosen ?? [] }])),
    }),
  };
}

/** Posts Codex's questions, and hands our answers back, for as long as the connection lasts. */
export function relayQuestions(agent: AgentPaths, tap: Tap): void {
  const { call, reply, listen } = tap;
  const open = new Set<unknown>();
  const edits = new Map<string, Change[]>();

  /** A call that is declined fires no hook, through which the answer's message could go. */
  async function steer({ params: { threadId, turnId } }: Notice): Promise<void> {
    if (memoryOf(readState(agent)).session !== threadId) return;
    await steerThrough(agent, async (text) =>
      call('turn/steer', { threadId, expectedTurnId: turnId, input: await textInput(call, text) }),
    );
  }

  async function relay(request: Notice): Promise<void> {
    if (open.has(request.id)) return;
    open.add(request.id);
    const dialog = dialogOf(request, edits);
    if (!dialog) return;
    const isOver = (): boolean => !open.has(request.id);
    const hand = async (answers: Answer[]): Promise<boolean> => {
      await steer(request);
      reply(request.id, dialog.result(answers));
      return waitUntil(isOver, CONFIRM_MS);
    };
    // The dialog is ours to follow now. Otherwise the watch would take its last moments for a new one.
    recordSafely(agent, (recording) => {
      editMemory(recording).asked = undefined;
    });
    const answers = await askUser(agent, dialog.askings, { isOver, hand });
    // With another request open, the dialog may be that one's.
    if (answers && request.params.threadId !== tap.thread?.id && !open.size) await closeDialog(agent, SUBAGENT_DIALOG);
  }

  async function onNotice(notice: Notice): Promise<void> {
    const { id, method, params } = notice;
    if (method === 'serverRequest/resolved') open.delete(params.requestId);
    else if (id !== undefined) await relay(notice);
    else if (v.is(EditSchema, params.item)) {
      if (method === 'item/started') edits.set(params.item.id, params.item.changes);
      else edits.delete(params.item.id);
    }
  }

  listen(onNotice);
}
