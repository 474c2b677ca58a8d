import { bundlePath } from '../../data/paths';
import type { Pi } from '../../harnesses/pi/api';
import { relayPi } from '../../harnesses/sandbox/relay';

// pi's loader does not find the `default` of a bundled module.
export = (pi: Pi): void => relayPi(pi, bundlePath('relay-hook.js'));
