// Compiling a bundle takes longer than the work of a hook or a short command. Node 20 has no compile cache, so the build
// keeps V8's compiled code beside the bundle. Any other Node compiles the source as usual.
import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';

/** The source's first line is its digest, which the compiled code must have too. */
const loader = (bundle, isPacked) => `const fs = require('node:fs');
const path = __dirname + '/${bundle}.js';
const read = ${isPacked ? "(file) => require('node:zlib').gunzipSync(fs.readFileSync(file), { chunkSize: 2 ** 21 })" : 'fs.readFileSync'};
const source = read(path + '.source').toString('latin1');
const label = [source.slice(0, source.indexOf('\\n')), process.version, process.platform, process.arch].join(' ');
let cachedData;
try {
  const stored = read(path + '.v8');
  if (stored.toString('latin1', 0, label.length) === label) cachedData = stored.subarray(label.length);
} catch {
  // With no compiled code, or code that cannot be unpacked, the source is compiled.
}
const script = new (require('node:vm').Script)(source, { filename: '${bundle}.js.source', cachedData });
globalThis.keepCompiledCode?.(path + '.v8', label, script, ${isPacked});
script.runInThisContext()(module, require, __filename, __dirname);
`;

/**
 * Moves a CommonJS bundle to `BUNDLE.js.source`, and writes a loader for it under each of `names`. A packed one takes
 * less than half the room, and a few milliseconds longer to load.
 */
export function addLoaders(folder, bundle, { names = [bundle], isPacked = false } = {}) {
  const path = join(folder, `${bundle}.js`);
  // esbuild leaves other characters than ASCII in patterns, and one of them doubles the memory that the source takes.
  const ascii = readFileSync(path, 'utf8').replace(
    /[^\0-\x7f]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const code = `(function (module, require, __filename, __dirname) {${ascii}\n})`;
  rmSync(path);
  // V8 compares only the length of the source, and an upgrade replaces the files one after the other.
  const source = `// ${hash('sha1', code)}\n${code}`;
  writeFileSync(`${path}.source`, isPacked ? gzipSync(source) : source);
  for (const name of names) writeFileSync(join(folder, `${name}.js`), loader(bundle, isPacked));
}

const TURN = ['turn_start', 'turn_end'].map((event) => `${JSON.stringify({ event, turn: 0 })}\n`).join('');
const toolHook = (event) =>
  JSON.stringify({
    hook_event_name: event,
    session_id: 's',
    cwd: '.',
    tool_name: 'Bash',
    tool_use_id: 't',
    tool_input: { command: 'ls' },
  });
/** The bundle, its arguments and its input. None of these starts a job. */
const RUNS = [
  ['cli', ['record', 'a'], TURN],
  ['cli', ['task', 'add', 'A task']],
  ['hook', ['claude', 'launched'], toolHook('PreToolUse')],
  ['hook', ['claude', 'launched'], toolHook('PostToolUse')],
  ['hook', ['codex', 'launched'], toolHook('PostToolUse')],
  ['supervisor', ['workspace', 'a']],
  ['status', ['status', '--json']],
  ['cli', []],
];

/**
 * Code for every function would be four times the size of the source, and slow to load. So each bundle is run in a
 * scratch home, and what it compiled there is kept. A run that fails only leaves more to be compiled later.
 */
export function warmUp(folder) {
  const home = mkdtempSync(join(tmpdir(), 'mission-control-build-'));
  const env = { PATH: process.env.PATH, HOME: home, PI_WORKSPACE_ROOT: join(home, 'workspace'), PI_AGENT_NAME: 'a' };
  for (const [name, args, input] of RUNS) {
    const argv = ['--require', join(import.meta.dirname, 'warm-up.cjs'), resolve(folder, `${name}.js`), ...args];
    spawnSync(process.execPath, argv, { cwd: home, env, input, timeout: 30_000 });
  }
  rmSync(home, { recursive: true, force: true });
}
