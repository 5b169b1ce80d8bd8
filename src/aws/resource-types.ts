import { resourceSchema } from '../schemas/resource-schemas.ts';
import { assumingSignals } from './cloudformation/assume-signals.ts';
import { cloudFormationService } from './cloudformation/index.ts';
import { custom } from './cloudformation/resources/custom.ts';
import type { Handler, Handlers } from './common/resources/handler.ts';
import type { Permissions } from './common/resources/permissions.ts';
import { recorded } from './common/resources/recorded.ts';
import { findingKeys } from './key-references.ts';
import { SERVICES } from './services.ts';

// This file finds the handler and the permissions of any resource type: real, custom or recorded.

const CUSTOM_TYPE = 'AWS::CloudFormation::CustomResource';

/** The resource types that really behave. */
export const REAL_TYPES: Handlers = Object.fromEntries(SERVICES.flatMap(({ types = {} }) => Object.entries(types)));

function isCustom(type: string): boolean {
  return type === CUSTOM_TYPE || !resourceSchema(type);
}

/** Returns what a type needs of whoever deploys it, or undefined for a recorded type. */
export async function permissionsFor(type: string): Promise<Permissions<unknown> | undefined> {
  if (!(type in REAL_TYPES))
    return isCustom(type) ? (await cloudFormationService.permissions?.())?.[CUSTOM_TYPE] : undefined;
  const permissions = (await SERVICES.find(({ types = {} }) => type in types)?.permissions?.())?.[type];
  if (!permissions) throw new Error(`${type} declares no permissions.`);
  return permissions;
}

export function handlerFor(type: string, { boot }: { boot: boolean }, wasRecorded = false): Handler<unknown> {
  const handler = findingKeys(
    type,
    wasRecorded ? recorded : (REAL_TYPES[type] ?? (isCustom(type) ? custom : recorded)),
  );
  return boot ? handler : assumingSignals(handler);
}
