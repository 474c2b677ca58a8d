// Runs every benchmark, or the named ones: npm run bench -- status checkpoint
import { execFileSync } from 'node:child_process';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';

const ALL = {
  status: [[]],
  checkpoint: [[]],
  growth: [[]],
  hook: [[]],
  dashboard: [[], ['--agents', '100', '--writers', '5']],
  reading: [[]],
  driving: [[]],
  worktree: [[]],
  landing: [[]],
  trash: [[]],
  automation: [[]],
  pipeline: [[]],
  parallel: [[]],
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ALL);
const git = execFileSync('git', ['--version'], { encoding: 'utf8' }).trim();
console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}, ${git}`,
);
for (const name of chosen) {
  if (!ALL[name]) throw new Error(`There is no benchmark ${name}. Choose from: ${Object.keys(ALL).join(', ')}.`);
  for (const args of ALL[name]) {
    console.log(`\n## ${[name, ...args].join(' ')}`);
    execFileSync(process.execPath, [join(import.meta.dirname, `${name}.mjs`), ...args], { stdio: 'inherit' });
  }
}
