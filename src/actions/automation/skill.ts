import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import SKILL from '../../../skills/mission-control/SKILL.md';
import { harnessNamed, isInstalled } from '../../core/runtime/lookup';
import { backUp, type EditableText, isEdited, readEditable, writeEditable } from '../../data/os/editable-text';
import { realPath, remove } from '../../data/os/files';
import { harnessFolders } from '../../data/os/harness-folders';
import { PARITY_HARNESSES, type ParityHarness } from '../../domain/parity';
import { Refusal } from '../../domain/refusal';
import { type Context, defineAction } from '../action';
import { command, flag } from '../inputs';
import { expected, GROUP } from './inputs';

const FILE = 'mission-control/SKILL.md';

const input = v.object({
  harness: v.optional(
    v.array(v.pipe(v.string(), v.toLowerCase(), v.picklist(PARITY_HARNESSES, expected('pi, claude or codex')))),
    [],
  ),
  remove: flag,
});
type Input = v.InferOutput<typeof input>;

/** pi and Codex also read a common folder, which may be a link to Claude Code's. None must get the skill twice. */
function skillPath(harness: ParityHarness): string {
  const own = join(harnessFolders(harness).skills, FILE);
  const common = join(homedir(), '.agents/skills');
  return realPath(harness === 'claude' || existsSync(own) || !existsSync(common) ? own : join(common, FILE));
}

function chosen({ harness, remove: removes }: Input, { harnesses }: Context): readonly ParityHarness[] {
  if (harness.length) return harness;
  const found = PARITY_HARNESSES.filter((name) => removes || isInstalled(harnessNamed(harnesses, name)));
  if (found.length) return found;
  throw new Refusal(
    'harness_missing',
    'None of pi, claude and codex is on the PATH.',
    'Name the one that is to get it.',
  );
}

function edits(request: Input, context: Context): EditableText[] {
  const paths = new Set(chosen(request, context).map(skillPath));
  return [...paths].map((path) => ({ ...readEditable(path), text: request.remove ? '' : SKILL })).filter(isEdited);
}

function isChangedCopy({ original }: EditableText): boolean {
  return original !== null && original !== SKILL;
}

function step(file: EditableText): string {
  const verb = file.text ? 'write' : 'remove';
  return `  ${verb} ${file.path}${isChangedCopy(file) ? ' (it differs, so a copy is kept beside it)' : ''}`;
}

function nothingToDo(request: Input): string {
  return request.remove ? 'The skill is not installed.' : 'The skill is installed, and up to date.';
}

const install = defineAction({
  usage: 'skill install [harness...]',
  group: GROUP,
  summary: 'Give pi, Claude Code and Codex the skill that teaches them tasks, loops, monitors and goals',
  examples: ['skill install', 'skill install claude --yes', 'skill install --remove'],
  options: { '--remove': 'take it away again' },
  effect: 'overwrites',
  input,
  plan(request, context) {
    const lines = edits(request, context).map(step);
    const title = lines.length ? `${request.remove ? 'Remove' : 'Install'} the skill?` : nothingToDo(request);
    return { title, lines, files: [], nothingToDo: !lines.length };
  },
  apply(request, context) {
    const files = edits(request, context);
    const backups = files.filter(isChangedCopy).flatMap((file) => backUp(file) ?? []);
    for (const file of files) {
      if (request.remove) remove(file.path);
      else writeEditable(file);
    }
    const paths = files.map(({ path }) => path);
    const lines = [
      ...paths.map((path) => `${request.remove ? 'Removed' : 'Wrote'} ${path}`),
      ...backups.map((path) => `Kept the old one as ${path}`),
    ];
    return {
      message: lines.join('\n') || nothingToDo(request),
      data: { paths, backups },
      next: [command('skill', 'show')],
    };
  },
});

const show = defineAction({
  usage: 'skill show',
  group: GROUP,
  summary: 'Print the skill, for another harness or for a prompt',
  examples: ['skill show'],
  effect: 'reads',
  input: v.object({}),
  apply: () => ({ message: SKILL.trimEnd(), data: { text: SKILL } }),
});

export const SKILL_ACTIONS = [install, show];
