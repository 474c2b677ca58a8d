import { GOAL_ACTIONS } from './goals';
import { LOOP_ACTIONS } from './loops';
import { MONITOR_ACTIONS } from './monitors';
import { runner } from './runner';
import { SKILL_ACTIONS } from './skill';
import { TASK_ACTIONS } from './tasks';
import { WAKE_ACTIONS } from './wakes';

export const AUTOMATION_ACTIONS = [
  ...TASK_ACTIONS,
  ...LOOP_ACTIONS,
  ...MONITOR_ACTIONS,
  ...GOAL_ACTIONS,
  ...WAKE_ACTIONS,
  runner,
  ...SKILL_ACTIONS,
];
