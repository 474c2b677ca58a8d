// What a landed agent takes in the trash after gc, and how much 1,000 of them slow each command.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, medians, report, scratch, timed } from './measure.mjs';

const [FILES, LANDED, IN_TRASH, ROUNDS] = [2000, 10, 1000, 15];
const TURN = '{"event":"turn_start"}\n{"event":"turn_end"}\n';

function makeSide() {
  const side = scratch();
  const { base, run, cli } = side;
  const project = join(base, 'project');
  writeFileSync(join(base, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n');
  for (let at = 0; at < FILES; at++) {
    const folder = join(project, `module-${Math.floor(at / 40)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${at}.ts`), `export const value = '${crypto.randomUUID()}';\n`.repeat(20));
  }
  const git = (...args) => run(['git', ...args], { cwd: project });
  for (const line of ['init -q', 'add -A', 'commit -qm First', 'gc -q']) git(...line.split(' '));
  cli(['record', 'source', '--target', project], { input: '' });
  function work(name) {
    const [worktree] = JSON.parse(cli(['branch', 'source', name, '--json'])).targets;
    for (const part of [1, 2, 3])
      writeFileSync(join(worktree, `${name}-${part}.ts`), `// ${crypto.randomUUID()}\n`.repeat(50));
    cli(['record', name], { input: TURN });
  }
  return { ...side, project, git, work };
}

function sizesIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return new Map(files.map((file) => statSync(join(file.parentPath, file.name))).map(({ ino, size }) => [ino, size]));
}

function bytesInTrash({ root, project }) {
  const theirs = sizesIn(join(project, '.git'));
  const ours = new Map([...sizesIn(join(root, '.trash')), ...sizesIn(join(root, 'worktrees/.trash'))]);
  return [...ours].reduce((sum, [ino, size]) => sum + (theirs.has(ino) ? 0 : size), 0);
}

/** Copies one landed agent, with its lines in the log of operations, under other names and ids. */
function multiply({ root }, copies) {
  const log = readFileSync(join(root, 'operations.jsonl'), 'utf8');
  const lines = log.split('\n').slice(0, 2);
  const [merge, removal] = lines.map((line) => JSON.parse(line));
  const { item } = removal.effect;
  const more = Array.from({ length: copies }, (_, at) => {
    const id = () => crypto.randomUUID().slice(0, 8);
    const names = {
      [item]: id(),
      [merge.id]: id(),
      [removal.id]: id(),
      [merge.agentId]: crypto.randomUUID(),
      [merge.agent]: `copy-${at}`,
    };
    const renamed = (text) => Object.entries(names).reduce((all, [from, to]) => all.replaceAll(from, to), text);
    for (const path of [`.trash/${item}`, `worktrees/.trash/${item}-0`])
      cpSync(join(root, path), join(root, renamed(path)), {
        recursive: true,
        filter: (from) => !from.endsWith('/objects'),
      });
    const document = join(root, '.trash', names[item], 'item.json');
    writeFileSync(document, renamed(readFileSync(document, 'utf8')));
    return renamed(`${lines.join('\n')}\n`);
  });
  writeFileSync(join(root, 'operations.jsonl'), log + more.join(''));
}

const [full, empty] = [makeSide(), makeSide()];
// Both repos get the same history, so that a merge has the same to do in each.
for (const side of [full, empty]) {
  for (let at = 0; at < LANDED; at++) {
    side.work(`landed-${at}`);
    side.cli(['merge', `landed-${at}`, '--commit', '--rm', '--yes']);
    side.git('gc', '-q');
  }
}
empty.cli(['rm', '--purge', '--yes']);
rmSync(join(empty.root, 'operations.jsonl'));
const before = bytesInTrash(full);
const packing = await timed(() => full.cli(['gc', '--yes']));
const kB = (bytes) => `${Math.round(bytes / LANDED / 1000)} kB`;
console.log(`A landed agent in ${FILES} files takes ${kB(before)}, and after gc ${kB(bytesInTrash(full))}`);
console.log(`  that gc took ${Math.round(packing / LANDED)} ms for each`);

multiply(full, IN_TRASH - LANDED);
for (const side of [full, empty]) {
  side.work('a');
  side.cli(['gc', '--yes']);
}
// Each step is timed, and the steps of a row leave things as they were.
const ROWS = [
  ['status --json'],
  ['log a'],
  ['history a'],
  ['history'],
  ['history --json'],
  ['doctor'],
  ['task add x'],
  ['checkpoint a'],
  ['merge a --yes', 'undo a --yes'],
  ['rm a --force --yes', 'undo a --yes'],
  ['gc --yes'],
];
for (const steps of ROWS) {
  const measures = Object.entries({ full, empty }).flatMap(([name, side]) =>
    steps.map((step) => [
      `${name} ${step}`,
      () =>
        timed(() =>
          side.run(['sh', '-c', '"$@" || [ "$3" = doctor ]', 'sh', process.execPath, CLI, ...step.split(' ')]),
        ),
    ]),
  );
  const times = await medians(ROUNDS, Object.fromEntries(measures));
  for (const step of steps) report(step, times[`full ${step}`], times[`empty ${step}`], 1.2);
}
