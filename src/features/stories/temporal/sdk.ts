import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { logError } from '../../../data/os/debug-log';
import { bundlePath } from '../../../data/store/paths';
import { Refusal } from '../../../domain/refusal';

interface Sdk {
  activity: typeof import('@temporalio/activity');
  client: typeof import('@temporalio/client');
  worker: typeof import('@temporalio/worker');
}

const PARTS = ['activity', 'client', 'worker', 'workflow'].map((part) => `@temporalio/${part}@1`);
const requireBeside = createRequire(bundlePath('cli.js'));

let globalModules: string | undefined;

/** `npm install --global .` only links to the clone, and from there Node does not see the other global packages. */
function resolveGlobal(name: string): string {
  globalModules ??= execFileSync('npm', ['root', '--global'], { encoding: 'utf8', stdio: 'pipe' }).trim();
  return requireBeside.resolve(name, { paths: [dirname(globalModules)] });
}

function locate(file: string): string {
  for (const resolve of [requireBeside.resolve, resolveGlobal]) {
    try {
      return resolve(`@temporalio/${file}`);
    } catch (error) {
      logError("looking for Temporal's SDK", error);
    }
  }
  throw new Refusal(
    'temporal_missing',
    "Temporal's SDK is not installed. It is large, so it does not come with mission-control.",
    `Run \`npm install -g ${PARTS.join(' ')}\`. Leave out -g where mission-control is installed in a project.`,
  );
}

export function load<Part extends keyof Sdk>(part: Part): Sdk[Part] {
  return requireBeside(locate(part));
}

/** The node_modules that holds the SDK. */
export function sdkFolder(): string {
  return dirname(dirname(dirname(locate('workflow/package.json'))));
}
