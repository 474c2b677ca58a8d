import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const GIT = ['git', '-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid', '-c', 'gc.auto=0'];
export const pathOf = (at) => `src/part-${Math.floor(at / 1000)}/module-${Math.floor(at / 40)}/file-${at}.ts`;

export function writeFiles(folder, count) {
  for (let at = 0; at < count; at++) {
    mkdirSync(join(folder, pathOf(at), '..'), { recursive: true });
    writeFileSync(join(folder, pathOf(at)), `export const value${at} = ${at * 7919};\n`.repeat(40));
  }
}
