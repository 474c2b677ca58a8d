import { constants, setPriority } from 'node:os';
import { remeasure } from '../core/fleet/size-warning';

const [root = ''] = process.argv.slice(2);
setPriority(constants.priority.PRIORITY_LOW);
remeasure(root);
