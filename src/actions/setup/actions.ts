import type { Action } from '../action';

export const SETUP_ACTIONS: Action[] = [];
