// Installs the real agent programs, Temporal, gh, mise, pytest, pre-commit, make and other versions of tmux beside the tests, apart from the package's own dependencies.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const cwd = join(import.meta.dirname, 'programs');
const tools = join(cwd, '.tools');
const env = { ...process.env, PATH: [join(tools, 'bin'), process.env.PATH].join(delimiter) };
const run = (program, ...args) => execFileSync(program, args, { cwd, env, stdio: 'inherit' });

function fromCondaForge(prefix, program, ...packages) {
  if (existsSync(join(prefix, 'bin', program))) return;
  try {
    run('micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...packages);
  } catch (error) {
    console.error(
      `${packages.join(' and ')}: from conda-forge, through micromamba. Install that first.\n${error.message}`,
    );
    process.exit(1);
  }
}

fromCondaForge(tools, 'temporal', 'nodejs=24', 'temporalio-cli');
// With the ncurses that Ubuntu 22.04 pairs it with. With a later one, it crashes when a program sets the cursor's colour.
fromCondaForge(join(tools, 'tmux-oldest'), 'tmux', 'tmux=3.2a', 'ncurses=6.3');
fromCondaForge(join(tools, 'tmux-newest'), 'tmux', 'tmux');
fromCondaForge(join(tools, 'gh'), 'gh', 'gh');
fromCondaForge(join(tools, 'mise'), 'mise', 'mise');
fromCondaForge(join(tools, 'python'), 'pre-commit', 'pytest', 'pre-commit', 'pip', 'setuptools', 'make');

const lock = readFileSync(join(cwd, 'package-lock.json'), 'utf8');
const installed = join(cwd, 'node_modules/.installed-lock');
if (!existsSync(installed) || readFileSync(installed, 'utf8') !== lock) {
  run('npm', 'ci', '--no-audit', '--no-fund');
  writeFileSync(installed, lock);
}
