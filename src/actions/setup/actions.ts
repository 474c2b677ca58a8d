import { doctor } from './doctor';
import { setup } from './setup';

export const SETUP_ACTIONS = [setup, doctor];
