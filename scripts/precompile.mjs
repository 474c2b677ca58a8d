// Compiling a bundle takes longer than the work of a hook or a short command. Node 20 has no compile cache, so the build
// keeps V8's compiled code beside the bundle. Any other Node compiles the source as usual.
import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

/** It is the same for every bundle. The source's first line is its digest, which the compiled code must have too. */
const LOADER = `const fs = require('node:fs');
const source = fs.readFileSync(__filename + '.source', 'utf8');
const label = [source.slice(0, source.indexOf('\\n')), process.version, process.platform, process.arch].join(' ');
const stored = fs.existsSync(__filename + '.v8') ? fs.readFileSync(__filename + '.v8') : Buffer.alloc(0);
const cachedData = stored.toString('latin1', 0, label.length) === label ? stored.subarray(label.length) : undefined;
new (require('node:vm').Script)(source, { filename: __filename + '.source', cachedData })
  .runInThisContext()(module, require, __filename, __dirname);
`;

/** Moves the CommonJS bundle at `path` to `path.source`, and puts there a loader that uses `path.v8`. */
export function precompile(path) {
  const code = `(function (module, require, __filename, __dirname) {${readFileSync(path, 'utf8')}\n})`;
  // V8 compares only the length of the source, and an upgrade replaces the files one after the other.
  const digest = `// ${hash('sha1', code)}`;
  const source = `${digest}\n${code}`;
  // Otherwise V8 would compile each function only at its first call.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: basename(path) });
  setFlagsFromString('--lazy');
  const label = [digest, process.version, process.platform, process.arch].join(' ');
  writeFileSync(`${path}.v8`, Buffer.concat([Buffer.from(label), script.createCachedData()]));
  writeFileSync(`${path}.source`, source);
  writeFileSync(path, LOADER);
}
