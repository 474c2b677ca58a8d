export { storyRun } from '../../pipeline/temporal/workflow';
