import type { Api } from '../api/service-api.ts';
import type { Egress } from '../egress/egress.ts';
import type { Engine } from '../engine/engine.ts';
import type { GivenRequest } from '../protocol/control/given.ts';
import type { ServiceContext } from './common/context.ts';
import type { PreparedGivens } from './common/given.ts';
import type { Handlers } from './common/resources/handler.ts';
import type { PermissionsByType } from './common/resources/permissions.ts';
import type { Ec2Dependencies } from './ec2/ec2.ts';
import type { Services } from './services.ts';

/** What the server's options say of the machines that instances and functions run on. */
export type MachineOptions = Pick<Ec2Dependencies, 'compute' | 'imageOverrides' | 'maxGuests' | 'guests'> & {
  /** The way to functions' code in buckets that are not here. */
  egress?: Egress;
};

/** An AWS service, as its folder's `index.ts` exports it. `Members` are what it adds to `Services`. */
export interface Service<Members> {
  /** The signing name, which is also the prefix of its actions in policies. */
  name: string;
  /** `services` has the earlier services of the list at once, and the later ones when all are made. */
  create(context: ServiceContext, services: Services, machines: MachineOptions): Members;
  /** Resumes background work. Commands that only read a home make the services and do not start them. */
  start?(services: Services): void;
  close?(services: Services): void;
  /** Imports the API on its first call, which keeps launch time and idle memory down. */
  api?: (engine: Engine) => Promise<Api>;
  /** The resource types that really behave. All others are recorded. */
  types?: Handlers;
  /** What each of those types needs of whoever deploys it. The account's own keys never load these. */
  permissions?: () => Promise<PermissionsByType>;
  /** Does the slow reading and checking for the givens that the service can make. It changes nothing. */
  givens?: (request: GivenRequest, services: Services, engine: Engine) => Promise<PreparedGivens>;
}
