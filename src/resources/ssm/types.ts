import type { Handlers } from '../handler.ts';
import { parameter } from './parameter.ts';

export const ssmTypes: Handlers = { 'AWS::SSM::Parameter': parameter };
