/** A hook seldom starts a program, and loading this module takes a twentieth of its time. What hooks import calls this. */
export function childProcess(): typeof import('node:child_process') {
  return process.getBuiltinModule('node:child_process');
}
