import { hash } from 'node:crypto';
import { basename } from 'node:path';

/** Tells from a file's name or text that it may hold a secret. */

const SECRET_NAME =
  /^\.env(rc|\..*)?$|\.(env|key|pem|p12|pfx|jks|tfvars)$|^\.(npm|net|pypi)rc$|^id_[a-z]*(sa|25519)$|^\.?(secrets?|credentials)(\.(json|ya?ml|toml))?$/i;
const MEANT_FOR_GIT = /\b(example|sample|template|dist|defaults?|test)\b/i;
/** The value of a setting such as `API_KEY`, the password in an address, or a long run of letters and digits. */
const KEY =
  /(?:key|secret|token|pass|pwd|credential)\w{0,40}["']?[ \t]*[=:][ \t]*["']?([^\s"']+)|:\/\/[^\s/:]*:([^\s/@]+)@|([a-z\d]{16,})/gi;

export function isMeantForGit(path: string): boolean {
  return MEANT_FOR_GIT.test(basename(path));
}

export function looksSecret(path: string): boolean {
  return SECRET_NAME.test(basename(path)) && !isMeantForGit(path);
}

/** Gives digests, so that they can be written down. */
export function keysIn(content: Buffer): Set<string> {
  const found = [...content.toString('latin1').matchAll(KEY)];
  return new Set(found.map(([, value, password, run]) => hash('sha1', value ?? password ?? run ?? '')));
}
