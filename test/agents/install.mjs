// Installs the real agent programs and Temporal beside the tests, apart from the package's own dependencies.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const cwd = join(import.meta.dirname, 'programs');
const tools = join(cwd, '.tools');
const env = { ...process.env, PATH: [join(tools, 'bin'), process.env.PATH].join(delimiter) };
const run = (program, ...args) => execFileSync(program, args, { cwd, env, stdio: 'inherit' });

if (!existsSync(join(tools, 'bin/temporal'))) {
  try {
    run('micromamba', 'create', '-y', '-q', '-p', tools, '-c', 'conda-forge', 'nodejs=24', 'temporalio-cli');
  } catch (error) {
    console.error(
      `Node 24 and Temporal come from conda-forge, through micromamba. Install that first.\n${error.message}`,
    );
    process.exit(1);
  }
}

const lock = readFileSync(join(cwd, 'package-lock.json'), 'utf8');
const installed = join(cwd, 'node_modules/.installed-lock');
if (!existsSync(installed) || readFileSync(installed, 'utf8') !== lock) {
  run('npm', 'ci', '--no-audit', '--no-fund');
  writeFileSync(installed, lock);
}
