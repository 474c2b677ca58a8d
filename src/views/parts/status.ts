import type { Status } from '../../domain/status';
import type { Tone } from './line';

export const STATUS_TONES: Record<Status, Tone> = {
  pending: 'accent',
  running: 'good',
  waiting: 'warn',
  idle: 'plain',
  paused: 'special',
  done: 'faint',
  error: 'bad',
  stopped: 'faint',
  crashed: 'bad',
  unknown: 'warn',
};
