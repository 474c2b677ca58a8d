import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import SKILL from '../../../skills/mission-control/SKILL.md';
import { commonSkills } from '../../core/harness/folders';
import { type HarnessWith, harnessesWith, harnessNamed, isInstalled } from '../../core/harness/lookup';
import { backUp, type EditableText, isEdited, readEditable, writeEditable } from '../../data/os/editable-text';
import { listFolder, realPath, remove } from '../../data/os/files';
import { Refusal } from '../../domain/refusal';
import { HARNESSES } from '../../harnesses/list';
import { type Context, defineAction } from '../action';
import { command, flag, harnessInput, namesOf, titlesOf } from '../inputs';

const FILE = 'mission-control/SKILL.md';

const WITH_SKILLS = harnessesWith(HARNESSES, 'skills');

const input = v.object({ harness: v.optional(v.array(harnessInput(WITH_SKILLS)), []), remove: flag });
type Input = v.InferOutput<typeof input>;

/** The common folder may be a link to another harness's folder. No harness must get the skill twice. */
function skillPath({ skills }: HarnessWith<'skills'>): string {
  const own = join(skills.user(), FILE);
  const usesCommon = skills.readsCommon && !existsSync(own) && existsSync(commonSkills());
  return realPath(usesCommon ? join(commonSkills(), FILE) : own);
}

function chosen({ harness: names, remove: removes }: Input, context: Context): HarnessWith<'skills'>[] {
  const all = harnessesWith(context.harnesses, 'skills');
  if (names.length) return names.map((name) => harnessNamed(all, name));
  const found = all.filter((harness) => removes || isInstalled(harness));
  if (found.length) return found;
  throw new Refusal('harness_missing', `None of ${namesOf(all)} is on the PATH.`, 'Name the one that is to get it.');
}

function edits(request: Input, context: Context): EditableText[] {
  const paths = new Set(chosen(request, context).map(skillPath));
  return [...paths].map((path) => ({ ...readEditable(path), text: request.remove ? '' : SKILL })).filter(isEdited);
}

function isChangedCopy({ original }: EditableText): boolean {
  return original !== null && original !== SKILL;
}

function isAloneInOurFolder({ path }: EditableText): boolean {
  return path.endsWith(`/${FILE}`) && listFolder(dirname(path)).length === 1;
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
  summary: `Give ${titlesOf(WITH_SKILLS)} the skill that teaches them tasks, loops, monitors and goals`,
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
      if (!request.remove) writeEditable(file);
      else remove(isAloneInOurFolder(file) ? dirname(file.path) : file.path);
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
  summary: 'Print the skill, for another harness or for a prompt',
  examples: ['skill show'],
  effect: 'reads',
  input: v.object({}),
  apply: () => ({ message: SKILL.trimEnd(), data: { text: SKILL } }),
});

export const SKILL_ACTIONS = [install, show];
