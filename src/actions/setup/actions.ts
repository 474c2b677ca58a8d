import type { Action } from '../action';
import { doctor } from './doctor';
import { setup } from './setup';

export const SETUP_ACTIONS: Action[] = [setup, doctor];
