export { extendPi as default } from '../../harnesses/pi/extension';
