// Makes Node report the platform AS_PLATFORM. For `darwin` it loads the Linux file lock, and for `musl` it fails to.
const Module = require('node:module');

const { AS_PLATFORM } = process.env;
const load = Module._load;
if (AS_PLATFORM !== 'musl') Object.defineProperty(process, 'platform', { value: AS_PLATFORM });
Module._load = function (name, ...rest) {
  if (AS_PLATFORM === 'musl' && name.endsWith('.node')) {
    const message = `Error loading shared library ld-linux-x86-64.so.2: No such file or directory (needed by ${name})`;
    throw Object.assign(new Error(message), { code: 'ERR_DLOPEN_FAILED' });
  }
  return load.call(this, name.replace('native/darwin-', 'native/linux-'), ...rest);
};
