// With `node --require`, the program takes the paths that it would on macOS. It keeps Linux's native file lock.
const Module = require('node:module');

const load = Module._load;
const real = process.platform;
Object.defineProperty(process, 'platform', { value: 'darwin' });
Module._load = (name, ...rest) => load.call(Module, name.replace('native/darwin-', `native/${real}-`), ...rest);
