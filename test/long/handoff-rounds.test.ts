import { expect, test } from 'vitest';
import { FILE, makeClones } from '../handoff/clones';
import { rounds } from '../support/rounds';
import { read } from '../support/world';

test('two clones save in turn and at the same moment for many rounds, and every decision survives', async () => {
  const { a, b, remote, git, save, commit, published } = makeClones();
  const decisions: string[] = [];
  const decide = (clone: string, round: string) => {
    decisions.push(`round ${round} of ${clone.at(-1)}, with enough words to fill the budget.`);
    return save(clone, '--decision', decisions.at(-1));
  };
  for (let round = 0; round < 5 * rounds(10); round++) {
    // Code moves too, so that saves meet branches that are ahead, behind and both.
    const [coder, other] = round % 2 ? [a, b] : [b, a];
    if (round % 5 === 1) commit(coder, `code-${round}.txt`);
    if (round % 5 === 3) {
      git(coder, 'pull', '-q', '--no-rebase');
      git(coder, 'push', '-q');
    }
    await decide(coder, `${round} in turn`);
    await decide(other, `${round} in turn`);
    await Promise.all([decide(a, `${round} at once`), decide(b, `${round} at once`)]);
    expect([git(a, 'status', '--porcelain'), git(b, 'status', '--porcelain')]).toEqual(['', '']);
  }
  const history = git(remote, 'log', '-p', '--format=', 'main', '--', FILE);
  expect(decisions.filter((text) => !history.includes(text))).toEqual([]);
  expect(published().length).toBeLessThanOrEqual(8000);
  const lines = published().match(/round .*/g);
  expect([new Set(lines).size, lines.slice(-2).sort()]).toEqual([lines.length, decisions.slice(-2)]);
  for (const clone of [a, b]) {
    git(clone, 'pull', '-q', '--no-rebase');
    expect(read(clone, FILE)).toBe(`${published()}\n`);
  }
});

test('eight worktrees of one clone save at the same moment', async () => {
  const { save, worktree, published } = makeClones();
  const names = Array.from({ length: 8 }, (_, at) => `agent${at}`);
  await Promise.all(names.map(worktree).map((cwd, at) => save(cwd, '--decision', names[at])));
  expect(
    published()
      .match(/agent\d/g)
      .sort(),
  ).toEqual(names);
});
