import { ignoreClosedPipe } from '../output';
import { main } from '../program';

ignoreClosedPipe();
void main(process.argv.slice(2));
