// Compiling a bundle takes longer than the work of a hook or a short command. Node 20 has no compile cache, so the build keeps
// V8's compiled code beside the bundle. Any other Node compiles the source as usual.
import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

/** Rewrites the CommonJS bundle at `path` to load its compiled code from `path.v8`. */
export function precompile(path) {
  const source = `(function (module, require, __filename, __dirname) {${readFileSync(path, 'utf8')}\n})`;
  // Otherwise V8 would compile each function only at its first call.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: basename(path) });
  setFlagsFromString('--lazy');
  // V8 compares only the length of the source, and an upgrade replaces the two files one after the other.
  const digest = hash('sha1', source);
  const label = `${digest} ${process.version} ${process.platform} ${process.arch}\n`;
  writeFileSync(`${path}.v8`, Buffer.concat([Buffer.from(label), script.createCachedData()]));
  writeFileSync(
    path,
    `const fs = require('node:fs');
const label = \`${digest} \${process.version} \${process.platform} \${process.arch}\\n\`;
const stored = fs.existsSync(__filename + '.v8') ? fs.readFileSync(__filename + '.v8') : Buffer.alloc(0);
const cachedData = stored.toString('latin1', 0, label.length) === label ? stored.subarray(label.length) : undefined;
new (require('node:vm').Script)(${JSON.stringify(source)}, { filename: __filename, cachedData })
  .runInThisContext()(module, require, __filename, __dirname);
`,
  );
}
