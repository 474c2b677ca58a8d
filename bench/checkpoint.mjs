// Checkpoints and a rollback on a packed repo with 3 changed files, against `git add -A` and `git commit`.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, rmSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { GIT, pathOf, writeFiles } from './large-repo.mjs';
import { CLI, median, medians, PEAK_MEMORY, report, scratch, timed } from './measure.mjs';

const ROUNDS = 15;

async function measure(size) {
  const { base, root, env, run, cli } = scratch();
  const git = (cwd, ...args) => run([...GIT, ...args], { cwd });
  const commitAll = (cwd, ...options) =>
    timed(() => [git(cwd, ...options, 'add', '-A'), git(cwd, ...options, 'commit', '-qm', 'Turn')]);
  const origin = join(base, 'origin');
  writeFiles(origin, size);
  git(origin, 'init', '-q');
  await commitAll(origin);
  const clone = (name) => {
    git(base, 'clone', '-q', '--no-local', origin, name);
    return join(base, name);
  };
  const [plain, ...projects] = ['plain', 0, 1, 2, 3, 4, 5].map((name) => clone(`clone-${name}`));
  // git reads again each file that is as new as its index. A clone that is in use has few.
  await delay(1100);
  for (const folder of [plain, ...projects]) git(folder, 'status');
  const edit = (folder) =>
    [1, size >> 1, size - 1].map((at) => appendFileSync(join(folder, pathOf(at)), `// ${Math.random()}\n`));
  const processStart = () => timed(() => cli(['--version']));
  const baseline = () => edit(plain) && commitAll(plain);
  const limit = (ratio) => size === 20_000 && ratio;
  console.log(`${size} files`);

  const register = (name) => timed(() => cli(['record', name, '--target', projects[0]], { input: '' }));
  const first = await medians(5, {
    plain() {
      rmSync(join(base, 'empty'), { recursive: true, force: true });
      git(base, 'init', '-q', '--bare', 'empty');
      return commitAll(plain, `--git-dir=${base}/empty`, '--work-tree=.');
    },
    first(round) {
      for (const cache of ['.cache', 'Library']) rmSync(join(base, cache), { recursive: true, force: true });
      return register(`first-${round}`);
    },
    later: (round) => register(`later-${round}`),
  });
  report("  first checkpoint of a repo's first agent, whole process", first.first, first.plain);
  report('  first checkpoint of a later agent, whole process', first.later, first.plain, limit(0.1));

  /** A running `record`. `end` resolves when the turn's line, which follows its checkpoint, is in the log. */
  const recorder = (name, target) => {
    cli(['record', name, '--target', target], { input: '' });
    const child = spawn(process.execPath, [...PEAK_MEMORY, CLI, 'record', name], {
      env,
      stdio: ['pipe', 'ignore', 'pipe'],
    });
    const log = join(root, 'agents', name, 'audit.jsonl');
    const tell = async (event) => {
      const before = readFileSync(log).length;
      const watcher = watch(log);
      child.stdin.write(`{"event":"${event}"}\n`);
      while (!readFileSync(log).includes(`"${event}"`, before)) await once(watcher, 'change');
      watcher.close();
    };
    return {
      begin: () => tell('turn_start').then(() => edit(target)),
      end: () => timed(() => tell('turn_end')),
      close: async () => child.stdin.end() && Number(Buffer.concat(await child.stderr.toArray())),
    };
  };
  const one = recorder('one', projects[0]);
  const turn = await medians(ROUNDS, { baseline, ours: () => one.begin().then(one.end) });
  await one.close();
  report("  a turn's checkpoint", turn.ours, turn.baseline, size === 20_000 ? 0.8 : 1.5);

  const cluttered = clone('cluttered');
  writeFiles(join(cluttered, 'node_modules'), 50_000);
  for (const file of ['.env', 'dev.log', 'src/.env.local']) appendFileSync(join(cluttered, file), 'KEY=1\n');
  appendFileSync(join(cluttered, '.git/info/exclude'), 'node_modules/\n.env*\n*.log\n');
  git(cluttered, 'status');
  const [clean, beside] = [recorder('clean', projects[1]), recorder('beside', cluttered)];
  const ignored = await medians(3 * ROUNDS, {
    clean: () => clean.begin().then(clean.end),
    beside: () =>
      beside
        .begin()
        .then(() => appendFileSync(join(cluttered, 'dev.log'), 'A line\n'))
        .then(beside.end),
  });
  await Promise.all([clean.close(), beside.close()]);
  report(
    '  the same beside 50,000 ignored files and a log that grows, against none',
    ignored.beside,
    ignored.clean,
    1.1,
  );

  const back = await medians(ROUNDS, {
    baseline,
    processStart,
    ours: (round) =>
      timed(() => cli(['rollback', 'one', String(Math.max(0, ROUNDS - 2 - round) + (round === ROUNDS - 1)), '--yes'])),
  });
  report('  rollback of 3 files, less process start', back.ours - back.processStart, back.baseline, limit(3));

  const six = projects.map((project, at) => recorder(`six-${at}`, project));
  const together = await medians(5, {
    baseline,
    async ours() {
      for (const agent of six) await agent.begin();
      return Math.max(...(await Promise.all(six.map((agent) => agent.end()))));
    },
  });
  const memory = median(await Promise.all(six.map((agent) => agent.close())));
  const bare = Number(run([process.execPath, '-p', 'process.resourceUsage().maxRSS >> 10']));
  report('  six turns that end together, the slowest', together.ours, together.baseline);
  console.log(`  memory of a recorder: ${memory} MB, of which ${bare} MB is Node`);
}

for (const size of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [2000, 20_000]) await measure(size);
