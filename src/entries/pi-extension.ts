import { extendPi } from '../harnesses/pi/extension';

// pi's loader does not find the `default` of a bundled module.
export = extendPi;
