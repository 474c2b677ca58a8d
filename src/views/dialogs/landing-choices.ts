import type { Binding, Ui } from '../ui';
import { asking, type Choices, canResolve, choicesOf } from './question';

type Choose = (ui: Ui, more: Choices) => void;

function isLanding(ui: Ui): boolean {
  const { question, plan } = asking.of(ui);
  return question.editMessage !== undefined && !plan?.data?.resolving;
}

/** The keys that change how work lands. `replan` shows the plan for the changed input, and `answer` goes ahead with it. */
export function landingChoices(replan: Choose, answer: Choose): Binding[] {
  return [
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
}
