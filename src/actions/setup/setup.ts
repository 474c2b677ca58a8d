import { basename, dirname } from 'node:path';
import * as v from 'valibot';
import { copyPath, copyState } from '../../core/harness/install/copy';
import { PARTS, type SetupPart } from '../../core/harness/install/installer';
import { orLog } from '../../data/os/debug-log';
import { shortPath } from '../../data/os/home';
import type { SettingsFile } from '../../data/os/settings-files';
import { checkWorkspace, setUpWorkspace } from '../../data/store/workspace';
import type { Plan, PlanFile } from '../../domain/plan';
import { type Problem, Refusal, refuse, usageError } from '../../domain/refusal';
import { linesToSay } from '../../domain/text';
import {
  applyChanges,
  changeFor,
  type Installable,
  isDeleted,
  isInstallable,
  isInUse,
  type Receipt,
  readReceipt,
  receiptAfter,
  type SetupChange,
} from '../../features/setup/changes';
import { HARNESSES } from '../../harnesses/list';
import { type Context, defineAction } from '../action';
import { command, flag, optionalText, titlesOf } from '../inputs';

const InputSchema = v.pipe(
  v.object({ harness: optionalText, handoff: flag, remove: flag, here: flag }),
  v.check(({ remove, here }) => !(remove && here), '--here does not go with --remove'),
);
type Input = v.InferOutput<typeof InputSchema>;

interface Survey {
  changes: SetupChange[];
  receipt: Receipt;
  /** One line for each thing that changes. */
  steps: string[];
  /** Why a harness is left as it is. */
  problems: Problem[];
  remarks: string[];
}

function chosenHarnesses({ harness: name, remove }: Input, { harnesses }: Context): Installable[] {
  const all = harnesses.filter(isInstallable);
  const chosen = all.filter((one) => (name === undefined ? remove || isInUse(one) : one.name === name.toLowerCase()));
  const names = all.map((one) => one.name).join(', ');
  if (chosen.length) return chosen;
  if (name !== undefined)
    throw usageError(`There is no harness ${JSON.stringify(name)} to set up.`, `Choose from: ${names}.`);
  throw new Refusal(
    'harness_missing',
    `None of these is installed: ${names}.`,
    `Install one, or name it: \`${command('setup', ...all.slice(0, 1).map((one) => one.name))}\`.`,
  );
}

function stepsOf({ harness, before, after, path, files }: SetupChange): string[] {
  const purposes: Record<SetupPart, string> = {
    recording: 'record sessions that are started by hand',
    handoff: 'read the hand-off at the start and save it at the stop',
  };
  const steps = PARTS.filter((part) => before.includes(part) !== after.includes(part)).map(
    (part) => `${harness}: ${after.includes(part) ? '' : 'no longer '}${purposes[part]} (${shortPath(path)})`,
  );
  return steps.length || !files.length ? steps : [`${harness}: bring our entries up to date (${shortPath(path)})`];
}

function copyStep(changes: SetupChange[], { files }: Receipt): string[] {
  const [state, place] = [copyState(), shortPath(copyPath())];
  if (!Object.keys(files).length) return state === 'missing' ? [] : [`Delete the copy of this program in ${place}`];
  if (state === 'current' || changes.every(({ after }) => !after.length)) return [];
  return [`${state === 'missing' ? 'Keep a' : 'Renew the'} copy of this program in ${place}, for the hooks to run`];
}

function lacksWorkspace(context: Context): boolean {
  return orLog('looking for the workspace', () => !checkWorkspace(context.root)) ?? false;
}

function workspaceStep({ here }: Input, context: Context): string[] {
  return here && !checkWorkspace(context.root) ? [`Make the workspace ${shortPath(context.root)}`] : [];
}

async function survey(input: Input, context: Context): Promise<Survey> {
  const part: SetupPart = input.handoff ? 'handoff' : 'recording';
  const choose = (present: SetupPart[]): SetupPart[] =>
    input.remove
      ? present.filter((one) => input.handoff && one !== part)
      : PARTS.filter((one) => one === part || present.includes(one));
  const known = readReceipt();
  const results = await Promise.all(chosenHarnesses(input, context).map((one) => changeFor(one, choose, known)));
  const [changes, problems] = [results.filter((one) => 'files' in one), results.filter((one) => 'code' in one)];
  if (problems[0] && !changes.length) refuse(problems[0]);
  const receipt = receiptAfter(known, changes);
  const remarks = [
    ...changes.flatMap((one) => one.remarks),
    ...problems.map(({ message, hint }) => `${message} ${hint}`),
  ];
  const steps = [...changes.flatMap(stepsOf), ...copyStep(changes, receipt), ...workspaceStep(input, context)];
  return { changes, receipt, problems, remarks, steps };
}

/** Only lines of ours are shown: the user's own may hold secrets. */
function changedLines(file: SettingsFile): string[] {
  const linesOf = (text: string): string[] =>
    text.split('\n').flatMap((line) => /"[^"]*\/mission-control\/program\/(\\.|[^"])*"/.exec(line)?.[0] ?? []);
  const [before, after] = [linesOf(file.original ?? ''), linesOf(file.text)];
  const only = (sign: string, lines: string[], others: string[]): string[] =>
    [...new Set(lines)]
      .filter((line) => !others.includes(line))
      .map((line) => [line, lines.filter((same) => same === line).length] as const)
      .map(([line, count]) => `  ${sign} ${line.slice(1, -1)}${count > 1 ? `  (for ${count} events)` : ''}`);
  const lines = [...only('-', before, after), ...only('+', after, before)];
  return lines.length ? lines : [`  with trust in just these hooks (${shortPath(file.path)})`];
}

function planned(file: SettingsFile): PlanFile {
  const action = isDeleted(file) ? 'delete' : 'change';
  return { action: file.original === null ? 'add' : action, path: basename(file.path), root: dirname(file.path) };
}

export const setup = defineAction({
  usage: 'setup [harness]',
  summary: `Record agents that you start by hand too, through hooks in the settings of ${titlesOf(HARNESSES.filter(isInstallable))}`,
  examples: ['setup --here', 'setup claude --dry-run', 'setup --handoff', 'setup --remove'],
  options: {
    '--here': "also make this repo's workspace, since sessions are recorded only where there is one",
    '--handoff': 'add the hooks that read and save the hand-off instead',
    '--remove': 'take out all that setup added; with --handoff, only those hooks',
  },
  effect: 'overwrites',
  input: InputSchema,
  async plan(input, context): Promise<Plan> {
    const { changes, steps, remarks, receipt } = await survey(input, context);
    if (!steps.length) return { title: 'Nothing to change.', lines: remarks, files: [], nothingToDo: true };
    const details = changes.flatMap((change) => [...stepsOf(change), ...change.files.flatMap(changedLines)]);
    return {
      title: input.remove ? 'Take mission-control out of these settings?' : 'Add mission-control to these settings?',
      lines: [...details, ...copyStep(changes, receipt), ...workspaceStep(input, context), ...remarks, ''],
      files: changes.flatMap(({ files }) => files.map(planned)),
      closing: `The rest of each file stays as it is, and it is backed up first.${input.remove ? '' : ' `setup --remove` reverses this.'}`,
    };
  },
  async apply(input, context) {
    const { changes, receipt, steps, problems, remarks } = await survey(input, context);
    const backups = applyChanges(changes, receipt);
    if (input.here) setUpWorkspace(context.workspace);
    const isRecording = !input.remove && !input.handoff;
    const isUnused = isRecording && lacksWorkspace(context);
    const lines = linesToSay([
      ...(steps.length ? steps : ['Nothing to change.']),
      ...backups.map((path) => `Backup: ${shortPath(path)}`),
      ...remarks,
      isRecording && steps.length > 0 && 'New sessions are recorded in each repo that has a workspace.',
      isUnused && `This one has none yet: the first spawn makes it, and so does \`${command('setup', '--here')}\`.`,
    ]);
    const harnesses = changes.map(({ harness: name, after }) => ({
      name,
      recording: after.includes('recording'),
      handoff: after.includes('handoff'),
    }));
    return {
      message: lines.join('\n'),
      failed: problems.length > 0,
      data: { changes: steps, harnesses, backups, remarks },
      next: input.remove ? [] : [command('doctor')],
    };
  },
});
