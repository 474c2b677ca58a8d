// What an agent's worktree costs: spawn against git's own, and keeping up with the base.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GIT, pathOf, writeFiles } from './large-repo.mjs';
import { medians, report, scratch, timed } from './measure.mjs';

const ROUNDS = 5;

for (const files of [2000, 20_000]) {
  const { base, run, cli } = scratch();
  const cwd = join(base, 'project');
  const git = (...args) => run([...GIT, ...args], { cwd });
  writeFiles(cwd, files);
  git('init', '-q', '-b', 'main');
  git('add', '-A');
  git('commit', '-qm', 'First');
  git('gc', '-q');
  // What the last measure wrote must not be flushed during the next.
  const settled = (work) => {
    run(['sync']);
    return timed(work);
  };

  const made = await medians(ROUNDS, {
    git: (round) => settled(() => git('worktree', 'add', '-q', '-b', `plain-${round}`, join(base, `plain-${round}`))),
    async spawn(round) {
      const ms = await settled(() =>
        cli(['spawn', `a${round}`, 'Go', '--harness', 'demo', '--target', cwd, '--', '--pace', '0']),
      );
      cli(['wait', `a${round}`]);
      return ms;
    },
  });
  report(`spawn in ${files} files, against git worktree add`, made.spawn, made.git, files === 20_000 ? 1.5 : undefined);

  for (let at = 0; at < 20; at++) {
    writeFileSync(join(cwd, pathOf(at * 97)), `// ${at}\n`);
    git('commit', '-qam', `Change ${at}`);
  }
  const updated = await medians(ROUNDS, {
    git: (round) =>
      settled(() =>
        run([...GIT, 'merge', '-q', '--no-ff', '--no-edit', 'main'], { cwd: join(base, `plain-${round}`) }),
      ),
    update: (round) => settled(() => cli(['update', `a${round}`])),
  });
  report(`update by 20 commits in ${files} files, against git merge`, updated.update, updated.git);
}
