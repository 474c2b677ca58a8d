// Preloaded into the command. It dies just before its KILL_AT-th deletion or rename of a path that matches KILL_ON.
const fs = require('node:fs');

let left = Number(process.env.KILL_AT);
for (const name of ['rmSync', 'unlinkSync', 'rmdirSync', 'renameSync']) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (new RegExp(process.env.KILL_ON).test(args.slice(0, 2).join(' ')) && --left === 0)
      process.kill(process.pid, 'SIGKILL');
    return real(...args);
  };
}
