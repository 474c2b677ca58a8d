import type { Plan, PlanFile } from '../../domain/plan';
import type { Request } from '../../domain/request';
import { closing, movement } from '../keys';
import { within } from '../parts/scroll';
import { apply, lendTerminal, report } from '../requests';
import type { Binding, Dialog, Place, Ui } from '../ui';
import { PlanView } from './plan-view';
import {
  asking,
  type Choices,
  type Confirmation,
  canForce,
  canResolve,
  choicesOf,
  wayForward,
  withChoices,
} from './question';

function requestOf({ action, input, workspace }: Confirmation): Request {
  return { action, input, workspace } as Request;
}

async function goAhead(ui: Ui, question: Confirmation, plan: Plan | undefined): Promise<void> {
  ui.set({ dialog: null });
  const applying = apply(ui, requestOf(question), plan);
  question.agreed?.();
  const reply = await applying;
  if (reply.outcome) question.done?.(reply.isWaiting, reply.outcome);
  if (reply.problem?.code !== 'plan_changed' || !reply.isWaiting) return report(ui, question, reply);
  ask(ui, { ...question, final: true });
  ui.say('Something changed after the preview, so nothing was done. This is the new plan.');
}

async function loadPlan(ui: Ui, question: Confirmation): Promise<void> {
  const selected = selectedFile(ui);
  asking.set(ui, { question, loading: true, early: undefined });
  const reply = await ui.dispatch.plan(requestOf(question), lendTerminal(ui));
  const { question: current, early } = asking.of(ui);
  if (ui.state.dialog !== CONFIRM || current !== question) return;
  const { plan } = reply;
  if (reply.problem) {
    ui.set({ dialog: null });
    return report(ui, question, reply);
  }
  if (!plan || (plan.nothingToDo && !selected)) return goAhead(ui, question, plan);
  const at = plan.files.findIndex(({ root, path }) => root === selected?.root && path === selected.path);
  asking.set(ui, { plan, loading: false, at: Math.max(0, at) });
  const deservesALook =
    question.final || plan.blocked || plan.files.some(({ note, action }) => note && action !== 'keep');
  if (early && !deservesALook) answer(ui, early);
  else if (early?.filesOnly && plan.blocked) replan(ui, early);
}

/** Shows what an action would do, and runs it on `y`. */
export function ask(ui: Ui, question: Confirmation): void {
  asking.reset(ui, {});
  ui.set({ dialog: CONFIRM });
  // Another workspace may be on screen by the time of the answer.
  void loadPlan(ui, { ...question, workspace: question.workspace ?? ui.state.data.workspace });
}

/** Goes ahead with the changed input. */
function answer(ui: Ui, more: Choices): void {
  const { question, plan, loading } = asking.of(ui);
  if (loading) asking.set(ui, { early: more });
  else void goAhead(ui, withChoices(question, more), plan);
}

/** Shows the plan for the changed input. */
function replan(ui: Ui, more: Choices): void {
  void loadPlan(ui, withChoices(asking.of(ui).question, more));
}

function selectedFile(ui: Ui): PlanFile | undefined {
  const { plan, at } = asking.of(ui);
  return plan?.files[at];
}

/** Puts the selected file into one of the rollback's lists of paths, or takes it out again. */
function toggleFile(ui: Ui, list: 'keep' | 'path'): void {
  const file = selectedFile(ui);
  const path = `${file?.root}/${file?.path}`;
  const paths = choicesOf(ui)[list] ?? [];
  replan(ui, { [list]: paths.includes(path) ? paths.filter((other) => other !== path) : [...paths, path] });
}

function isRollback(ui: Ui): boolean {
  return asking.of(ui).question.action === 'rollback';
}

function isWholeRollback(ui: Ui): boolean {
  const { filesOnly, conversationOnly } = choicesOf(ui);
  return isRollback(ui) && !filesOnly && !conversationOnly;
}

function whyBlocked(ui: Ui): string | undefined {
  const { plan, loading, question, at, end = 0 } = asking.of(ui);
  if (!loading && plan?.mustBeRead && at < end) return 'Read it to its end first: j, PgDn and G scroll.';
  if (loading || !plan?.blocked) return undefined;
  return `It cannot go ahead as it is. ${wayForward(question, plan.blocked, plan)}`;
}

function move(ui: Ui, by: number): void {
  const { at, plan, end } = asking.of(ui);
  asking.set(ui, { at: within(at + by, end ?? (plan?.files.length ?? 0) - 1) });
}

const hasFile: Binding['when'] = (ui) => isRollback(ui) && selectedFile(ui) !== undefined;

/** A key that was typed ahead for the prompt must not answer what was never on screen. */
function takesText(ui: Ui): boolean {
  const { question, loading } = asking.of(ui);
  return question.typed !== undefined && loading;
}

function isLanding(ui: Ui): boolean {
  const { question, plan } = asking.of(ui);
  return question.editMessage !== undefined && !plan?.data?.resolving;
}

/** The keys that change how work lands. */
const LANDING_CHOICES: Binding[] = [
  {
    keys: ['w'],
    label: 'wait for it',
    help: 'Wait until the agent is done, and land it then. If its files have changed, you see the new plan first',
    when: (ui) => asking.of(ui).plan?.data?.atWork === true && !asking.of(ui).loading,
    run: (ui) => answer(ui, { wait: true }),
  },
  {
    keys: ['r'],
    label: 'have it resolve',
    help: 'Hand a conflict of a merge to the agent',
    when: (ui) => canResolve(asking.of(ui).question, asking.of(ui).plan?.blocked),
    run: (ui) => replan(ui, { resolve: true }),
  },
  {
    keys: ['e'],
    label: 'edit message',
    help: 'Edit the commit message of a landing',
    when: (ui) => isLanding(ui) && asking.of(ui).plan?.data?.commitMessage !== undefined,
    run(ui): void {
      const { question, plan } = asking.of(ui);
      if (plan) question.editMessage?.(question, plan);
    },
  },
  {
    keys: ['p'],
    label: (ui) => (choicesOf(ui).pr ? 'commit here' : 'pull request'),
    help: 'Land it as a pull request, or as a commit in your checkout',
    when: (ui) => asking.of(ui).question.editMessage !== undefined,
    run(ui): void {
      const { pr } = choicesOf(ui);
      // The agent stays for what the request's reviewers will ask.
      replan(ui, { pr: !pr, commit: !!pr, resolve: !!pr, rm: !!pr });
    },
  },
  {
    keys: ['a'],
    label: (ui) => (choicesOf(ui).rm ? 'keep agent' : 'remove agent'),
    help: 'Keep the agent after a landing, or remove it',
    when: isLanding,
    run: (ui) => replan(ui, { rm: !choicesOf(ui).rm }),
  },
  {
    keys: ['s'],
    label: (ui) => (choicesOf(ui).check ? 'skip checks' : 'run checks'),
    help: 'Land it without the checks, or with them',
    when: (ui) => isLanding(ui) && ui.state.data.checks.commands.length > 0,
    run: (ui) => replan(ui, { check: !choicesOf(ui).check }),
  },
];

const place: Place = {
  title: 'In a preview',
  type: (ui, text) => asking.of(ui).question.typed?.(text),
  bindings: [
    {
      keys: ['y'],
      label(ui): string {
        const { plan, question, loading } = asking.of(ui);
        if (loading && question.final) return '';
        return plan?.data?.resolving ? 'hand it over' : question.verb;
      },
      help: 'Go ahead',
      when: (ui) => !takesText(ui),
      unavailable: whyBlocked,
      run: (ui) => answer(ui, {}),
    },
    {
      keys: ['f'],
      label: 'files only',
      help: 'Roll back the files, and leave the conversation',
      when: isWholeRollback,
      // What blocks the whole rollback may not block this, so that plan is shown first.
      run: (ui) => (asking.of(ui).plan?.blocked ? replan : answer)(ui, { filesOnly: true }),
    },
    {
      keys: ['c'],
      label: 'conversation only',
      help: 'Roll back the conversation, and leave the files',
      when: isWholeRollback,
      run(ui): void {
        // The plan on screen is about files, so it cannot stand as the approved one.
        replan(ui, { conversationOnly: true, keep: [], path: [] });
        answer(ui, {});
      },
    },
    {
      keys: [' '],
      label: 'keep file',
      help: 'Keep the selected file as it is, or stop keeping it',
      when: hasFile,
      run: (ui) => toggleFile(ui, 'keep'),
    },
    { keys: ['o'], help: 'Roll back only the selected file', when: hasFile, run: (ui) => toggleFile(ui, 'path') },
    {
      keys: ['K'],
      label: 'keep all',
      help: "Keep every file that is in conflict, or may not be the agent's",
      when: (ui) => asking.of(ui).plan?.canKeepConflicts === true,
      run: (ui) => replan(ui, { keepConflicts: true }),
    },
    {
      keys: ['F'],
      label: 'force',
      help: 'Show what forcing it through a conflict would do',
      when: (ui) => canForce(asking.of(ui).question, asking.of(ui).plan?.blocked),
      run: (ui) => replan(ui, { force: true }),
    },
    {
      keys: ['e'],
      label: 'edit',
      help: "Change what is proposed for a repo's set-up",
      when: (ui) => asking.of(ui).question.edit !== undefined && !asking.of(ui).loading,
      run(ui): void {
        const { question, plan } = asking.of(ui);
        if (plan) question.edit?.(plan);
      },
    },
    ...LANDING_CHOICES,
    ...movement((ui) => Math.floor(ui.state.size.height / 2), move),
    {
      keys: ['n', 'esc', 'q'],
      label: (ui) => asking.of(ui).question.declined?.label ?? '',
      help: "Before a new agent: go on without the proposed set-up, or without the team's file",
      when: (ui) => asking.of(ui).question.declined !== undefined,
      run(ui, key): void {
        const { declined, typed } = asking.of(ui).question;
        if (!takesText(ui)) declined?.run();
        else if (key === 'esc') ui.set({ dialog: null });
        else typed?.(key);
      },
    },
    { ...closing(['esc', 'n', 'q'], 'cancel'), when: (ui) => !asking.of(ui).question.declined },
  ],
};

export const CONFIRM: Dialog = { place, View: (props) => <PlanView {...props} place={place} /> };
