// Loaded ahead of each warm-up run of the build. What the run compiles is added to what earlier runs have kept.
const { renameSync, writeFileSync } = require('node:fs');
const { gzipSync } = require('node:zlib');

globalThis.keepCompiledCode = (path, label, script, isPacked) =>
  process.on('exit', () => {
    const code = Buffer.concat([Buffer.from(label), script.createCachedData()]);
    writeFileSync(`${path}.new`, isPacked ? gzipSync(code) : code);
    renameSync(`${path}.new`, path);
  });

// V8 refuses code that was kept under other flags than those it starts with.
require('node:v8').setFlagsFromString = () => undefined;

// With no arguments the command opens the dashboard, which needs a terminal. Its first frame is enough.
if (process.argv.length === 2) {
  const write = (text) => !String(text).includes('\n') || setImmediate(process.exit);
  Object.assign(process.stdin, { isTTY: true, setRawMode: () => undefined });
  Object.assign(process.stdout, { isTTY: true, columns: 120, rows: 40, write });
}
