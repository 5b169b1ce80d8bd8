import type { Api } from '../api/service-api.ts';
import type { Engine } from '../engine/engine.ts';
import { Redactor } from '../store/redactor.ts';
import { acmService } from './acm/index.ts';
import { autoScalingService } from './autoscaling/index.ts';
import { cloudFormationService } from './cloudformation/index.ts';
import { cloudFrontService } from './cloudfront/index.ts';
import type { ServiceContext } from './common/context.ts';
import { ec2Service } from './ec2/index.ts';
import { efsService } from './efs/index.ts';
import { iamService } from './iam/index.ts';
import { kmsService } from './kms/index.ts';
import { lambdaService } from './lambda/index.ts';
import { loadBalancingService } from './load-balancing/index.ts';
import { logsService } from './logs/index.ts';
import { rdsService } from './rds/index.ts';
import { route53Service } from './route53/index.ts';
import { s3Service } from './s3/index.ts';
import { secretsService } from './secrets/index.ts';
import type { MachineOptions, Service } from './service.ts';
import { snsService } from './sns/index.ts';
import { sqsService } from './sqs/index.ts';
import { ssmService } from './ssm/index.ts';
import { statesService } from './states/index.ts';
import { stsService } from './sts/index.ts';

/** Each service comes after those that it is built from. They start in this order, and close in the reverse. */
export const SERVICES = [
  iamService,
  stsService,
  kmsService,
  acmService,
  s3Service,
  ssmService,
  secretsService,
  sqsService,
  snsService,
  ec2Service,
  route53Service,
  efsService,
  rdsService,
  loadBalancingService,
  autoScalingService,
  cloudFrontService,
  logsService,
  lambdaService,
  statesService,
  cloudFormationService,
] as const;

type MembersOf<List> = List extends readonly [Service<infer First>, ...infer Rest] ? First & MembersOf<Rest> : unknown;

export interface Services extends MembersOf<typeof SERVICES> {
  context: ServiceContext;
  redactor: Redactor;
}

export function createServices(context: ServiceContext, machines: MachineOptions): Services {
  const services = { context, redactor: new Redactor(context.store) } as Services;
  for (const service of SERVICES) Object.assign(services, service.create(context, services, machines));
  return services;
}

export function startServices(services: Services): void {
  for (const service of SERVICES) service.start?.(services);
}

export function closeServices(services: Services): void {
  for (const service of SERVICES.toReversed()) service.close?.(services);
}

/** Loaders of the APIs, by signing name. */
export function apisOf(engine: Engine): Record<string, () => Promise<Api>> {
  return Object.fromEntries(SERVICES.flatMap(({ name, api }) => (api ? [[name, () => api(engine)]] : [])));
}
