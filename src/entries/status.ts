import { status } from '../actions/status';
import { addAction, rootCommand, runProgram } from '../cli/commands';

const program = rootCommand();
addAction(program, status);
void runProgram(program);
