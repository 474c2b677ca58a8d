import { extendPi } from '../extension';

// pi's loader does not find the `default` of a bundled module.
export = extendPi;
