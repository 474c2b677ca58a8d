// What a check and a landing cost, how many runs find the turn that broke, and what foretelling conflicts holds up.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { GIT, pathOf, writeFiles } from './large-repo.mjs';
import { CLI, median, medians, report, scratch, timed } from './measure.mjs';
import { openPane } from './pane.mjs';

const TURN = '{"event":"turn_start"}\n{"event":"turn_end"}\n{"event":"agent_end"}\n';

function project(files) {
  const world = scratch();
  const path = join(world.base, 'project');
  const git = (...args) => world.run([...GIT, '-C', path, ...args]);
  writeFiles(path, files);
  git('init', '-q');
  git('add', '-A');
  git('commit', '-qm', 'First');
  // A branch of a recorded agent has a worktree, and takes its turns from `record`.
  world.cli(['record', 'source', '--target', path], { input: '' });
  const spawnAgent = (name) => {
    const { targets } = JSON.parse(world.cli(['branch', 'source', name, '--json']));
    world.cli(['record', name], { input: TURN });
    return targets[0];
  };
  const edit = (folder, count = 3) => {
    for (let at = 0; at < count; at++) appendFileSync(join(folder, pathOf(at * 7)), `// ${Math.random()}\n`);
  };
  return { ...world, path, git, spawnAgent, edit, endTurn: (name) => world.cli(['record', name], { input: TURN }) };
}

async function overhead() {
  const { path, git, cli, spawnAgent, edit, endTurn } = project(20_000);
  const cwd = spawnAgent('a');
  const check = () => timed(() => cli(['check', 'a', '--', 'true']));
  const first = await check();
  // git reads again each file that is as new as its index.
  await delay(1100);
  const times = await medians(9, {
    plain() {
      edit(path);
      return timed(() => [git('add', '-A'), git('commit', '-qm', 'Turn')]);
    },
    check() {
      edit(cwd);
      endTurn('a');
      return check();
    },
  });
  report('The first check, 20,000 files', first, times.plain);
  report('A later check, whole process', times.check, times.plain, 3);
}

async function commits() {
  const { base, run, path, git, cli, spawnAgent, edit, endTurn } = project(20_000);
  git('config', 'user.name', 'Bench');
  git('config', 'user.email', 'bench@example.invalid');
  git('config', 'gc.auto', '0');
  const [cwd, plain] = [spawnAgent('a'), join(base, 'plain')];
  git('worktree', 'add', '-q', '-b', 'plain', plain);
  await delay(1100);
  const byGit = (...args) => run([...GIT, '-C', plain, ...args]);
  const times = await medians(7, {
    plain() {
      appendFileSync(join(plain, pathOf(1)), `// ${Math.random()}\n`);
      return timed(() => [
        byGit('add', '-A'),
        byGit('commit', '-qm', 'Turn'),
        git('merge', '-q', '--no-edit', 'plain'),
      ]);
    },
    merge() {
      edit(cwd);
      endTurn('a');
      return timed(() => cli(['merge', 'a', '--commit', '--yes'], { cwd: path }));
    },
  });
  report('merge --commit, whole process', times.merge, times.plain);
}

function bisection() {
  const { base, cli, spawnAgent, edit, endTurn } = project(20);
  const cwd = spawnAgent('a');
  for (let turn = 0; turn < 100; turn++) {
    edit(cwd, 1);
    writeFileSync(join(cwd, 'turn'), String(turn));
    endTurn('a');
  }
  const runs = [1, 37, 64, 99].map((broken) => {
    const log = join(base, `runs-${broken}`);
    const test = `printf x >> '${log}'; [ "$(cat turn || echo 0)" -lt ${broken} ]`;
    cli(['bisect', 'a', '--', 'sh', '-c', test]);
    return readFileSync(log).length;
  });
  console.log(`Runs of bisect among 100 turns, for four breaks: ${runs.join(', ')} (must reach 9)`);
}

async function foretelling() {
  const { base, root, env, cli, spawnAgent, edit, endTurn } = project(2000);
  const folders = Array.from({ length: 20 }, (_, at) => spawnAgent(`a${at}`));
  for (const folder of folders.slice(0, 6)) edit(folder);
  console.log(`conflicts of 20 agents, 2,000 files: ${(await timed(() => cli(['conflicts']))).toFixed(0)} ms`);
  const { send, time, tmux } = openPane(base);
  await time('1 Agents', () => send(`respawn-pane -k '${process.execPath}' '${CLI}' -w '${root}'`));
  await delay(15_000);
  const key = async () => {
    const times = [];
    for (const name of 'lhlhlhlh') times.push(await time('┏', () => send(`send-keys ${name}`)), await delay(30));
    return median(times.filter(Boolean));
  };
  const turn = () => {
    edit(folders[19]);
    return timed(() => endTurn('a19'));
  };
  const meanwhile = (measure) => async () => {
    const ended = once(spawn(process.execPath, [CLI, 'conflicts'], { env, stdio: 'ignore' }), 'exit');
    await delay(300);
    return measure().finally(() => ended);
  };
  const keys = await medians(5, { alone: key, beside: meanwhile(key) });
  tmux('kill-server');
  await delay(1000);
  const turns = await medians(5, { alone: turn, beside: meanwhile(turn) });
  report('A key during a forecast', keys.beside, keys.alone);
  report("A turn's end during a forecast, whole process", turns.beside, turns.alone);
}

await overhead();
await commits();
bisection();
await foretelling();
