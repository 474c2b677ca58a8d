import * as v from 'valibot';
import type { Payload } from '../../core/harness/hooks/adapter';
import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { noteCall, noteResult } from '../../core/harness/hooks/steps';
import { knownLines } from '../../core/harness/parsing';
import type { Recording } from '../../core/record/recording';
import { ItemSchema, isOfScript, resultOfItem } from './items';
import { callResult, isOwnError, OutputSchema, type ScriptResult, scriptResult } from './outputs';
import { promptLinesWith, recentLines } from './rollout';

/** Tool calls for the log. No hook tells how one went, and one that is refused or runs on has no PostToolUse. */

const ItemLineSchema = v.object({ payload: v.object({ item: ItemSchema }) });
const OutputLineSchema = v.object({ payload: v.object({ call_id: v.string(), output: OutputSchema }) });
const ScriptLineSchema = v.object({ payload: v.object({ name: v.literal('exec'), input: v.string() }) });

/** Hooks join a tool's namespace to its name, with nothing between. */
const NAMESPACE = /^(collaboration|multi_agent_v1|clock|message_user)(?=[a-z])/;

/** A command that fails at once with one of these words leaves no item, since Codex puts that down to its sandbox. */
const DENIAL =
  /operation not permitted|permission denied|read-only file system|seccomp|sandbox|landlock|failed to write file/i;

interface Outcome {
  failure?: string;
  goesOn?: boolean;
}

function itemOutcome(lines: readonly string[], id: string): Outcome | undefined {
  const item = knownLines(ItemLineSchema, lines, id).findLast(({ payload }) => payload.item.id === id)?.payload.item;
  if (!item) return undefined;
  const { text, error } = resultOfItem(item);
  // The log keeps the end of a long text.
  return { failure: error ? text.replace(/^(Exit code -?\d+)\n(.*?)\n?$/s, '$2\n$1').trimStart() : undefined };
}

function scriptsIn(lines: readonly string[]): (ScriptResult & { id: string })[] {
  return knownLines(OutputLineSchema, lines, '"Script ').flatMap(({ payload }) => {
    const result = scriptResult(payload.output);
    return result ? { ...result, id: payload.call_id } : [];
  });
}

/** How a call went that has had no PostToolUse, by the lines of its reply. */
export function outcomeOf(lines: readonly string[], id: string, tool: string): Outcome {
  const known = itemOutcome(lines, id);
  if (known) return known;
  if (!isOfScript(id)) {
    const own = knownLines(OutputLineSchema, lines, id).findLast(({ payload }) => payload.call_id === id)?.payload;
    const { text, error } = callResult(own?.output ?? '');
    if (!error && /^Process running/m.test(text)) return { goesOn: true };
    if (own) return /^Process exited with code 0/m.test(String(own.output)) ? {} : { failure: text };
  }
  const scripts = scriptsIn(lines);
  const thrown = scripts.findLast((script) => script.thrown)?.thrown;
  if (thrown) return { failure: thrown };
  if (!scripts.length) return { goesOn: isOfScript(id) };
  if (tool === 'Bash' || scripts.some(({ isRunning }) => isRunning)) return { goesOn: true };
  return { failure: `It failed, and its script went on.\n${scripts.at(-1)?.text}`.trim() };
}

function withPlainName(payload: Payload): Payload {
  return { ...payload, tool_name: payload.tool_name.replace(NAMESPACE, '') };
}

export function openCall(recording: Recording, payload: Payload): void {
  const { tool_use_id: id, agent_id: subagent, transcript_path: file } = payload;
  noteCall(recording, withPlainName(payload));
  if (subagent && id && file) editMemory(recording).callers[id] = file;
}

function failureOf(file: string, id: string, { tool_name: tool, tool_response: said }: Payload): string | undefined {
  const recent = itemOutcome(recentLines(file), id);
  if (recent || tool !== 'Bash') return recent?.failure;
  // The output of commands that ran beside it can be long.
  const earlier = itemOutcome(promptLinesWith(file, id), id);
  return earlier || typeof said !== 'string' || !DENIAL.test(said) ? earlier?.failure : said;
}

export function endCall(recording: Recording, payload: Payload): void {
  const { tool_use_id: id, agent_transcript_path: file = payload.transcript_path } = payload;
  // A command that outlived its turn is also a call of the turn that saw its end, so that its failure shows.
  if (id && recording.state.turn.stage === 'open') openCall(recording, payload);
  noteResult(recording, withPlainName(payload), file && id ? failureOf(file, id, payload) : undefined);
}

/** Ends the calls that a reply left open. `lines` are what the rollout in `file` has gained with it. */
export function closeCalls(recording: Recording, file: string, lines: readonly string[]): void {
  const { calls, callers, transcript } = memoryOf(recording.state);
  for (const [id, tool] of Object.entries(calls)) {
    if (!tool || (callers[id] ?? transcript ?? '') !== file) continue;
    const { failure, goesOn } = outcomeOf(lines, id, tool);
    noteResult(recording, { tool_name: tool, tool_use_id: id }, failure, goesOn);
  }
  // A script that fails by itself, as with a syntax error, fires no hook.
  for (const { id, thrown } of recording.state.turn.stage === 'open' ? scriptsIn(lines) : []) {
    if (!thrown || !isOwnError(thrown)) continue;
    const script = knownLines(ScriptLineSchema, lines, id)[0]?.payload.input;
    const call = { tool_name: 'exec', tool_use_id: id, tool_input: { script } };
    noteCall(recording, call);
    noteResult(recording, call, thrown);
  }
}
