import { runProgram } from '../cli/commands';
import { buildProgram } from '../cli/program';

void runProgram(buildProgram());
