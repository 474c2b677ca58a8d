#!/usr/bin/env node
const { platform, arch } = process;

/** The file lock is our only native code, so it decides which systems work. */
function whyUnsupported() {
  if (platform === 'win32') return 'Windows is not supported. Install and run it inside WSL.';
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) return `Node ${process.version} is too old. Use 20.19 or later.`;
  try {
    require(`../dist/native/${platform}-${arch}.node`);
  } catch (error) {
    if (!require('node:fs').existsSync(`${__dirname}/../dist`)) return 'It is not built. Run `npm ci` in its clone.';
    const system = /musl|ld-linux|relocating/.test(error.message)
      ? 'Linux with musl'
      : `This system (${platform}-${arch})`;
    return `${system} is not supported. Use macOS, or Linux with glibc (also in WSL), on x64 or arm64.`;
  }
}

const problem = whyUnsupported();
if (problem) {
  console.error(`mission-control: ${problem}`);
  process.exitCode = 1;
} else {
  // A status bar runs `status` every few seconds, so it has a bundle without the other commands.
  require(process.argv[2] === 'status' ? '../dist/status.js' : '../dist/cli.js');
}
