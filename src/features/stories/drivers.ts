import type { Driver } from '../automation/runner/driver';
import { STORY_DRIVER } from './driver';

export const DRIVERS: readonly Driver[] = [STORY_DRIVER];
