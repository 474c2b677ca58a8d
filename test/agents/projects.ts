import { join } from 'node:path';
import { needs } from '../support/needs';
import { sh } from '../support/recorded';
import { type World, write } from '../support/world';
import { PROGRAMS } from './programs';

/** Small projects on real tools. None of them needs the network. */

export const PYTHON_BIN = join(PROGRAMS, '.tools/python/bin');
export const PACKAGES = join(PROGRAMS, 'node_modules');

export const PYTHON = {
  files: {
    '.gitignore': '.venv/\n__pycache__\n*.egg-info\n',
    'pyproject.toml': '[project]\nname = "shop"\nversion = "1"\n',
    'src/shop/__init__.py': 'PRICE = 1\n',
    'tests/test_shop.py': 'import shop\n\ndef test_price():\n    assert shop.PRICE == 1\n',
  },
  /** pip, setuptools and pytest come from the Python that it is made from. */
  install: (venv = '.venv') =>
    `${PYTHON_BIN}/python -m venv --system-site-packages --without-pip ${venv}
    ${venv}/bin/python -m pip -q install --no-index --no-build-isolation -e .`,
  broken: 'echo PRICE = 2 > src/shop/__init__.py',
  sound: 'printf "PRICE = 1\\nTAX = 0\\n" > src/shop/__init__.py',
};

const manifest = (fields: object) => `${JSON.stringify({ version: '1.0.0', ...fields })}\n`;

export const WORKSPACE = {
  files: {
    '.gitignore': 'node_modules/\n',
    '.npmrc': 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n',
    'package.json': manifest({ name: 'shop', workspaces: ['packages/*'], scripts: { test: 'node test.js' } }),
    'packages/price/package.json': manifest({ name: '@shop/price' }),
    'packages/price/index.js': 'exports.price = 1;\n',
    'test.js': "require('assert').equal(require('@shop/price').price, 1);\n",
  },
  install: 'npm install --silent; git add -A; git commit -qm Lock',
  broken: 'echo "exports.price = 2;" > packages/price/index.js',
  sound: 'echo "exports.price = exports.tax = 1;" > packages/price/index.js',
};

export const PASSPHRASE = 'Dyxq';

/** Gives the user a key with a passphrase, which gpg asks for at the terminal each time, and has git sign with it. */
export function addSigningKey(world: World) {
  for (const program of ['gpg', 'pinentry-tty']) needs(program);
  const pinentry = sh(world, world.base, 'command -v pinentry-tty').trim();
  sh(world, world.home, 'mkdir -m 700 .gnupg; git config --global commit.gpgSign true');
  // It is slow to ask, as on a busy machine, and drops what was typed until then.
  write(world.home, { pinentry: `#!/bin/sh\nsleep 1\nexec ${pinentry} "$@"\n` });
  sh(world, world.home, 'chmod +x pinentry');
  write(world.home, {
    '.gnupg/gpg-agent.conf': `pinentry-program ${world.home}/pinentry\ndefault-cache-ttl 0\ns2k-count 65536\n`,
  });
  const generate = `--batch --pinentry-mode loopback --passphrase ${PASSPHRASE} --quick-generate-key`;
  sh(world, world.home, `gpg ${generate} "Una <una@example.invalid>" ed25519 sign`);
  world.onCleanup(() => world.exec(['gpgconf', '--kill', 'all']));
}
