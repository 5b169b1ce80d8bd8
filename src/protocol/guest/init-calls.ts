// What cfn-init leaves in a guest, so that `stackyard dev` can run it again.

/** A JSON array of `InitCall`, in the order of their first runs. It holds secrets, and only root reads it. */
export const INIT_CALLS_FILE = '/var/lib/cfn-init/data/user-data-calls.json';
/** A JSON object: the Metadata that cfn-init last applied, by `metadataKey`. */
export const APPLIED_METADATA_FILE = '/var/lib/cfn-init/data/applied.json';

/** How a guest's user data called cfn-init on a stack's resource. */
export interface InitCall {
  stack: string;
  resource: string;
  configSets: string[];
  args: string[];
  cwd: string;
  env: Record<string, string | undefined>;
}

/** Names a resource, whether its stack is given by name or by id. */
export function metadataKey(stack: string, resource: string): string {
  return `${stack.split('/')[1] ?? stack}/${resource}`;
}
