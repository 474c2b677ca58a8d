import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { withRecording } from '../../src/core/record/recording';
import { endTurn, startTurn, toolCall } from '../../src/core/record/turns';
import { AgentPaths } from '../../src/data/store/paths';
import { daysLater } from './clock';
import { inProcess } from './in-process';
import { listing, makeWorld, write } from './world';

const NAMES = [
  'a',
  'a/b',
  'a/b/c.txt',
  'A.txt',
  'with space.md',
  '-rf',
  ':colon',
  '*',
  'é/日本語.txt',
  'e\u0301',
  'q"\'\\',
  'new\nline',
  '.hidden',
  'x.bat',
];
/** Only the user edits these, while a turn is under way. */
const USERS_NAMES = ['thesis.md', 'notes/a'];
const IGNORED = { '.env': 'KEY=1\n', 'conf/local.key': 'key\n' };
const CONTENTS = [
  '',
  'lf\n',
  'crlf\r\n',
  'mixed\r\n\n\r',
  'no newline',
  '\0\u00ff\u00fe binary',
  '\u00ef\u00bb\u00bfbom\n',
  '$Id$\n',
];

const file = fc.tuple(fc.constantFrom('644', '755', '600', '664', '444'), fc.constantFrom(...CONTENTS));
const link = fc.constantFrom('a', '../outside', 'nowhere').map((to) => ['link', to]);
const entry = fc.oneof({ weight: 4, arbitrary: file }, link).map((parts) => parts.join(' '));
const edits = fc.array(fc.tuple(fc.constantFrom(...NAMES), fc.option(entry, { freq: 4 })), {
  minLength: 1,
  maxLength: 5,
});
const sometimes = (names: string[], change) => fc.array(fc.tuple(fc.constantFrom(...names), change), { maxLength: 1 });
const turn = fc.record({
  do: fc.constant('turn'),
  edits,
  ofIgnored: sometimes(Object.keys(IGNORED), fc.option(entry, { freq: 2 })),
  byUser: sometimes(USERS_NAMES, fc.option(entry, { freq: 4 })),
  runsShell: fc.boolean(),
});
const step = fc.oneof(
  { weight: 5, arbitrary: turn },
  fc.record({ do: fc.constant('weeks pass') }),
  { weight: 3, arbitrary: fc.record({ do: fc.constant('rollback'), pick: fc.nat() }) },
  { weight: 3, arbitrary: fc.record({ do: fc.constantFrom('undo', 'undo', 'redo') }) },
  fc.record({ do: fc.constant('edit'), edits }),
  fc.record({ do: fc.constant('branch'), pick: fc.nat() }),
);

/** Makes the edits on disk, and gives the model's files after them. */
function edit(root: string, files: Record<string, string>, changes) {
  const next = { ...files };
  for (const [name, content] of changes) {
    for (const other of Object.keys(next)) {
      if (other !== name && !other.startsWith(`${name}/`) && !name.startsWith(`${other}/`)) continue;
      delete next[other];
      fs.rmSync(join(root, other));
    }
    const path = join(root, name);
    fs.rmSync(path, { recursive: true, force: true });
    if (content === null) continue;
    next[name] = content;
    fs.mkdirSync(dirname(path), { recursive: true });
    if (content.startsWith('link ')) fs.symlinkSync(content.slice(5), path);
    else {
      fs.writeFileSync(path, content.slice(4), 'latin1');
      fs.chmodSync(path, Number.parseInt(content.slice(0, 3), 8));
    }
  }
  return next;
}

const without = (files, names: string[]) =>
  Object.fromEntries(Object.entries(files).filter(([name]) => !names.includes(name)));
const only = (files, names: string[]) => without(files, Object.keys(without(files, names)));

/** Its tools name each file that it writes, but not an ignored one that its shell deletes. */
function playTurn(paths: AgentPaths, root: string, before, { edits, ofIgnored, byUser, runsShell }) {
  // A rollback deletes no ignored file that the agent has made, so it makes none here.
  const ignored = ofIgnored.filter(([name]) => name in before);
  withRecording(paths, (recording) => startTurn(recording));
  const after = edit(root, before, [...edits, ...ignored]);
  const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  const named = changed.filter((name) => !(runsShell && name in IGNORED && !after[name]));
  const files = edit(root, after, byUser);
  withRecording(paths, (recording) => {
    toolCall(recording, runsShell ? { tool: 'bash', input: { command: 'make' } } : { tool: 'read' });
    for (const path of named) toolCall(recording, { tool: 'write', input: { path } });
    endTurn(recording, {});
  });
  return files;
}

async function play(place: string, steps) {
  const world = makeWorld();
  const rules = Object.keys(IGNORED).join('\n');
  const settings = { '.gitattributes': '* text=auto ident\n*.bat eol=crlf\n', '.gitignore': rules };
  const project = place === 'folder' ? undefined : world.repo(settings);
  write(project ?? world.dir('n0'), { ...IGNORED, ...(!project && { '.gitignore': `${rules}\naudit.jsonl\n` }) });
  const first = await world.record('n0', [], ...(project ? ['--target', project] : []));
  const prepare = inProcess(world);
  const perform = (verb, input) => prepare(verb, { keepConflicts: true, ...input }).apply();
  let agent = { name: 'n0', root: project ?? first.dir, isShared: place === 'shared' };
  let files = listing(agent.root);
  let points = new Map([['start', files]]);
  let stacks = { undo: [], redo: [] };
  const left = new Map();
  const goBackTo = (then) => (agent.isShared ? { ...without(then, USERS_NAMES), ...only(files, USERS_NAMES) } : then);

  for (const [at, next] of [...(place === 'owned' ? [{ do: 'branch', pick: 0 }] : []), ...steps].entries()) {
    const point = [...points.keys()][(next.pick ?? 0) % points.size];
    if (next.do === 'turn') {
      files = playTurn(new AgentPaths(world.workspace, agent.name), agent.root, files, next);
      points.set(String(points.size - 1), files);
    } else if (next.do === 'weeks pass') {
      world.git(project ?? agent.root, 'gc', '-q', '--prune=now');
      await world.json(['gc', '--yes'], daysLater(21));
    } else if (next.do === 'edit' && !agent.isShared) files = edit(agent.root, files, next.edits);
    else if (next.do === 'rollback') {
      await perform('rollback', { agent: agent.name, turn: point });
      [stacks, files] = [{ undo: [...stacks.undo, files], redo: [] }, goBackTo(points.get(point))];
    } else if (next.do === 'branch') {
      const { data } = await perform('branch', { agent: agent.name, name: `b${at}`, turn: point });
      left.set(agent.root, files);
      agent = { name: data.name, root: data.targets[0] ?? data.dir, isShared: false };
      // A branch gets no ignored file. The user gives it these, and they are there at every turn before.
      write(agent.root, IGNORED);
      const given = listing(agent.root);
      const inherited = [...points].slice(0, [...points.keys()].indexOf(point) + 1);
      points = new Map(inherited.map(([name, then]) => [name, { ...then, ...only(given, Object.keys(IGNORED)) }]));
      [stacks, files] = [{ undo: [], redo: [] }, points.get(point)];
    } else if (stacks[next.do]?.length) {
      await perform(next.do, { agent: agent.name });
      stacks[next.do === 'undo' ? 'redo' : 'undo'].push(files);
      files = goBackTo(stacks[next.do].pop());
    }
    expect(listing(agent.root), `after step ${at}`).toEqual(files);
  }
  for (const [root, kept] of left) expect(listing(root)).toEqual(kept);
}

/** After any edits, turns, rollbacks, undos, branches and weeks, the files on disk equal those of a simple model. */
export function checkRewindModel(place: string, numRuns: number, seed: number) {
  const steps = fc.array(step, { minLength: 12, maxLength: 16 });
  return fc.assert(
    fc.asyncProperty(steps, (sequence) => play(place, sequence)),
    { numRuns, seed, endOnFailure: true },
  );
}
