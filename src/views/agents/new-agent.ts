import * as v from 'valibot';
import type { Plan } from '../../domain/plan';
import type { SetUpStep } from '../../domain/project';
import type { Inputs, Request } from '../../domain/request';
import { ask } from '../dialogs/confirm';
import type { Field, Form } from '../dialogs/fields';
import { FORM, openForm } from '../dialogs/form';
import type { Confirmation } from '../dialogs/question';
import { perform } from '../requests';
import type { Binding, Ui } from '../ui';
import { spawnForm } from './forms';

/** `n`, and the question about the repo that comes before its first agent. */

const ProposedSchema = v.object({ commands: v.record(v.string(), v.string()), copy: v.array(v.string()) });
const COMMANDS = [
  ['setup', 'Setup', 'runs in each new worktree, such as npm ci'],
  ['test', 'Test', 'such as npm test'],
  ['lint', 'Lint', 'none'],
  ['typecheck', 'Type check', 'none'],
  ['dev', 'Dev server', 'it should listen on $MISSION_CONTROL_PORT'],
  ['teardown', 'Teardown', 'runs before a worktree goes'],
] as const;

type Init = Inputs['config init'];

function settingsForm(question: Confirmation & Request<'config init'>, plan: Plan): Form<Init> {
  const { commands, copy } = v.parse(ProposedSchema, plan.data);
  const fields = COMMANDS.map(
    ([name, label, hint]): Field<keyof Init> => ({ name, label, hint, kind: 'option', initial: commands[name] }),
  );
  const blank = Object.fromEntries(COMMANDS.map(([name]) => [name, '']));
  return {
    title: 'Set up this repo',
    verb: 'preview',
    draft: 'set up',
    fields: [
      ...fields,
      {
        name: 'copy',
        label: 'Copy',
        hint: 'more ignored files, such as .env',
        kind: 'option',
        initial: copy.join(' '),
      },
      { name: 'private', label: 'Only for me', hint: 'keep the commands out of the repo', kind: 'switch' },
    ],
    request: (values) => ({ ...question, input: { ...blank, copy: '', ...values, target: question.input.target } }),
  };
}

/** `next` follows either answer. Without it the user has asked for the question, and a no changes nothing. */
function askAbout(ui: Ui, step: SetUpStep, target: string, next?: () => void): void {
  const declining = (request: Request, label: string): Confirmation['declined'] =>
    next && {
      label,
      run(): void {
        perform(ui, request);
        next();
      },
    };
  // The rest of a prompt would hold a `y` sooner or later. So the prompt goes to its form, and the question waits.
  const typed = (text: string): void => {
    if (!text.trim()) return;
    next?.();
    FORM.place.type?.(ui, text);
  };
  const common = { final: true, agreed: next, typed: next && typed };
  if (step === 'trust') {
    const declined = declining({ action: 'config trust', input: { target, ignore: true } }, 'go without it');
    ask(ui, { ...common, action: 'config trust', input: { target }, verb: 'trust', declined });
    return;
  }
  const declined = declining({ action: 'config init', input: { target, skip: true } }, 'skip');
  const question: Confirmation & Request<'config init'> = {
    ...{ ...common, action: 'config init', input: { target }, verb: 'save', declined },
    edit: (plan) => openForm(ui, settingsForm(question, plan)),
  };
  ask(ui, question);
}

export const NEW_AGENT: Binding = {
  keys: ['n'],
  label: 'new',
  help: 'Spawn a new agent. The first time in a repo, it proposes how to set worktrees up',
  dangerous: true,
  run(ui): void {
    const { project } = ui.state.data;
    const next = (): void => openForm(ui, spawnForm(ui));
    if (project?.due && !ui.settings.demo) askAbout(ui, project.due, project.path, next);
    else next();
  },
};

export const SET_UP: Binding = {
  keys: [','],
  label: 'set up repo',
  help: "Set the repo up, change its commands, or trust its team's file",
  dangerous: true,
  unavailable: (ui) => (ui.state.data.project ? undefined : 'There is no repo here.'),
  run(ui): void {
    const { project } = ui.state.data;
    if (project) askAbout(ui, project.isUntrusted ? 'trust' : 'init', project.path);
  },
};
