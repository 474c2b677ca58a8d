// What 1,000 empty turns add to the disk, and the memory of a rollback's preview after them, in a small and a large repo.
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, PEAK_MEMORY, scratch } from './measure.mjs';

const TURNS = 1000;
const GIT = ['git', '-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid', '-c', 'gc.auto=0'];

function bytesIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.reduce((sum, file) => sum + statSync(join(file.parentPath, file.name)).size, 0);
}

function measure(size, modes) {
  const { base, root, env, run, cli } = scratch();
  const project = join(base, 'project');
  for (let at = 0; at < size; at++) {
    const path = join(project, `module-${Math.floor(at / 40)}`, `file-${at}.ts`);
    mkdirSync(join(path, '..'), { recursive: true });
    writeFileSync(path, `export const value = ${at};\n`);
    chmodSync(path, modes[at % modes.length]);
  }
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'First'],
    ['gc', '-q'],
  ])
    run([...GIT, ...args], { cwd: project });
  const turns = (count) =>
    cli(['record', 'a', '--target', project], {
      input: '{"event":"turn_start"}\n{"event":"turn_end"}\n'.repeat(count),
    });
  turns(2);
  const before = bytesIn(root);
  turns(TURNS);
  const added = bytesIn(root) - before;
  const preview = spawnSync(process.execPath, [...PEAK_MEMORY, CLI, 'rollback', 'a', '0', '--dry-run'], {
    env,
    encoding: 'utf8',
  });
  if (preview.status !== 0) throw new Error(preview.stderr);
  return { added, memory: Number(preview.stderr) };
}

const small = measure(200, [0o644]);
console.log(`200 files of mode 644: ${TURNS} empty turns add ${small.added} bytes`);
const { added, memory } = measure(20_000, [0o664, 0o664, 0o600, 0o644]);
const ratio = added / small.added;
console.log(
  `20,000 files of modes 664, 600 and 644: ${added} bytes, ${ratio.toFixed(2)}× (must reach 1.05×${ratio > 1.05 ? ': MISSED' : ''})`,
);
console.log(`  peak memory of a rollback's preview: ${memory} MB (must reach 150${memory > 150 ? ': MISSED' : ''})`);
