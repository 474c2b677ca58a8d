export { runDemoAgent as run } from '../agent';
