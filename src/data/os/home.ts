import { homedir } from 'node:os';
import { withTilde } from '../../domain/text';

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

export function shortPath(path: string): string {
  return withTilde(path, homedir());
}
