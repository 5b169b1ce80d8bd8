import { DeployedBootstrap } from '../../../bootstrap/deployed.ts';
import type { Resource } from '../../../engine/contract.ts';
import type { JsonObject } from '../../../lib/json.ts';

/** What a machine of this resource runs. `launchMetadata` is that of its launch template or configuration. */
export function bootstrapOf(
  resource: Resource<unknown>,
  userData: string | undefined,
  launchMetadata: JsonObject = {},
): DeployedBootstrap {
  const { stack, logicalId, metadata = {} } = resource;
  const metadataOf = (other: string): JsonObject | undefined =>
    other === logicalId ? metadata : resource.metadataOf(other);
  return new DeployedBootstrap({ userData, stack, ownMetadata: [metadata, launchMetadata], metadataOf });
}
