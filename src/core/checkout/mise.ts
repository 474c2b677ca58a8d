import { spawnSync } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import which from 'which';
import { trackedMatching } from '../../data/git/status';
import { listFolder, realPath } from '../../data/os/files';
import { expandHome } from '../../data/os/home';
import type { Variables } from '../../domain/variables';

const MISE_FILE = /^\.?(mise(\.\w+)*\.toml|mise|config|tool-versions)$/;

/** What mise says of the settings in the checkout itself. undefined without mise, or without such settings. */
export function isTrustedByMise(checkout: string): boolean | undefined {
  if (!listFolder(checkout).some((name) => MISE_FILE.test(name))) return undefined;
  const { stdout } = spawnSync('mise', ['trust', '--show'], { cwd: checkout, encoding: 'utf8', timeout: 10_000 });
  const rows = [...(stdout ?? '').matchAll(/^(.+): (un)?trusted$/gm)];
  const own = rows.find(([, folder = '']) => realPath(expandHome(folder)) === checkout);
  return own && !own[2];
}

/** Folders such as `api` that have settings of their own, and the user's trust. */
function trustedPartsOf(checkout: string): string[] {
  if (!which.sync('mise', { nothrow: true })) return [];
  const files = trackedMatching(checkout, ['*/mise.toml', '*/.mise.toml']);
  return [...new Set(files.map(dirname))].filter((part) => isTrustedByMise(join(checkout, part)));
}

/** mise trusts by path, so a new folder has to be given the trust that the user gave their checkout. */
export function miseTrust(checkouts: readonly string[], folder: string): Variables {
  const users = checkouts.slice(0, 2);
  const parts = users.some(isTrustedByMise) ? ['.'] : users.flatMap(trustedPartsOf);
  if (!parts.length) return {};
  const trusted = parts.map((part) => join(folder, part));
  return { MISE_TRUSTED_CONFIG_PATHS: [process.env.MISE_TRUSTED_CONFIG_PATHS || [], trusted].flat().join(delimiter) };
}
