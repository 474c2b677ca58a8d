import { logCrashes } from '../../../data/os/debug-log';
import { serveParent } from '../child';
import { makeRecorder } from '../recorder';

logCrashes();
serveParent(makeRecorder(process.ppid));
