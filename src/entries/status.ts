import * as v from 'valibot';
import { placeOf } from '../actions/place';
import { readStatus, StatusSchema, status } from '../actions/status';
import { addAction, rootCommand, runProgram } from '../cli/commands';
import { printResult } from '../cli/output';

const program = rootCommand();
// `runCommand` would bring every harness and all that finishes a change, which is half of the code to load.
addAction(program, status, async (action, input, { workspace, json = false }) =>
  printResult(action, await readStatus(v.parse(StatusSchema, input), placeOf(workspace)), json),
);
void runProgram(program);
