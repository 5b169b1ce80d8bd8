import type { Json } from '../lib/json.ts';
import type { Store } from '../store/store.ts';
import type { DynamicReference } from '../template/dynamic-references.ts';
import type { AccountLookups } from '../template/model.ts';
import type { MacroCall } from '../template/transforms.ts';
import type { Clock } from './clock.ts';
import type { Deployer, Resource, ResourceHandler, Step } from './contract.ts';
import type { StackIdentity } from './state/records.ts';

/** All that the engine needs from the rest of the server. */
export interface Environment {
  store: Store;
  clock: Clock;
  /** Says how many times longer a stack's own guests need than they would on AWS. */
  slownessOf?(stackId: string): number;
  accountId: string;
  log(message: string): void;
  /** A resource that was `recorded` when it was made gets the handler that made it, whatever its type has since gained. */
  handlerFor(type: string, recorded?: boolean): ResourceHandler<unknown, unknown>;
  /** The engine passes the services to handlers and never looks inside. */
  services: unknown;
  /** Throws `MissingPermission` unless the deployer may make the calls that this step takes on AWS. */
  authorize(deployer: Deployer, resource: Resource<unknown>, step: Step): Promise<void>;
  /** Throws `MissingPermission` unless the deployer may use this transform. */
  authorizeTransform(deployer: Deployer, region: string, name: string): void;
  /** This and the next two read with the deployer's permissions, if there is one. */
  account(region: string, deployer?: Deployer): AccountLookups;
  /** Reads a template or an included fragment from S3. */
  readUrl(url: string, deployer?: Deployer): Promise<string>;
  resolveDynamicReference(region: string, reference: DynamicReference, deployer?: Deployer): string;
  /** Gives the fragment that a macro returns, or throws a `TemplateError`. */
  runMacro(stack: StackIdentity, call: MacroCall): Promise<Json>;
  canAssumeRole(roleArn: string): boolean;
  hasTopic(topicArn: string): boolean;
  publish(topicArn: string, message: { subject: string; message: string }): void;
}
