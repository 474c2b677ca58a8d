import { runProgram } from '../commands';
import { buildProgram } from '../program';

void runProgram(buildProgram());
