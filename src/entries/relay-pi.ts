import { relayPi } from '../core/runtime/sandbox/relay';
import { bundlePath } from '../data/store/paths';
import type { Pi } from '../harnesses/pi/api';

// pi's loader does not find the `default` of a bundled module.
export = (pi: Pi): void => relayPi(pi, bundlePath('relay-hook.js'));
