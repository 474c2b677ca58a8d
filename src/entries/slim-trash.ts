import { constants, setPriority } from 'node:os';
import { slimAllDue } from '../core/lifecycle/trash/slim';

const [root = ''] = process.argv.slice(2);
setPriority(constants.priority.PRIORITY_LOW);
slimAllDue(root);
