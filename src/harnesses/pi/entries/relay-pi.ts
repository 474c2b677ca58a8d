import { bundlePath } from '../../../data/store/paths';
import type { Pi } from '../api';
import { relayPi } from '../relay';

// pi's loader does not find the `default` of a bundled module.
export = (pi: Pi): void => relayPi(pi, bundlePath('relay-hook.js'));
