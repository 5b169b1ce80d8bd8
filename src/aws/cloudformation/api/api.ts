import { defineApi, type SchemaApi } from '../../../api/service-api.ts';
import type { Engine } from '../../../engine/engine.ts';
import { changeSetActions } from './change-set-actions.ts';
import { operationEventActions } from './operation-events.ts';
import { resourceActions } from './resource-actions.ts';
import { stackReads } from './stack-reads.ts';
import { stackWrites } from './stack-writes.ts';
import { templateActions } from './template-actions.ts';

export function cloudFormationApi(engine: Engine): SchemaApi {
  return defineApi({
    name: 'cloudformation',
    protocol: 'query',
    version: '2010-05-15',
    xmlNamespace: 'http://cloudformation.amazonaws.com/doc/2010-05-15/',
    actions: [
      stackWrites,
      stackReads,
      operationEventActions,
      resourceActions,
      templateActions,
      changeSetActions,
    ].flatMap((group) => group(engine)),
  });
}
