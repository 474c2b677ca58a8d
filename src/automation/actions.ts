import type { Action } from '../actions/action';
import { GOAL_ACTIONS } from './commands/goals';
import { LOOP_ACTIONS } from './commands/loops';
import { MONITOR_ACTIONS } from './commands/monitors';
import { runner } from './commands/runner';
import { SKILL_ACTIONS } from './commands/skill';
import { TASK_ACTIONS } from './commands/tasks';
import { WAKE_ACTIONS } from './commands/wakes';

export const AUTOMATION_ACTIONS: Action[] = [
  ...TASK_ACTIONS,
  ...LOOP_ACTIONS,
  ...MONITOR_ACTIONS,
  ...GOAL_ACTIONS,
  ...WAKE_ACTIONS,
  runner,
  ...SKILL_ACTIONS,
];
