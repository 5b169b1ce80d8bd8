import { Redactor } from '../store/redactor.ts';
import { AutoScaling } from './autoscaling/auto-scaling.ts';
import type { ServiceContext } from './context.ts';
import { Ec2, type Ec2Dependencies } from './ec2/ec2.ts';
import { Efs } from './efs/efs.ts';
import { CustomAnswers } from './given/custom-answers.ts';
import { GuestReports } from './guest-reports.ts';
import { Iam } from './iam/iam.ts';
import { LoadBalancing } from './load-balancing/load-balancing.ts';
import { Rds } from './rds/rds.ts';
import { Route53 } from './route53/route53.ts';
import { S3 } from './s3/s3.ts';
import { Secrets } from './secrets/secrets.ts';
import { Sns } from './sns/sns.ts';
import { Sqs } from './sqs/sqs.ts';
import { Ssm } from './ssm/ssm.ts';
import { WaitHandles } from './wait-handles.ts';

export interface Services {
  autoScaling: AutoScaling;
  context: ServiceContext;
  customAnswers: CustomAnswers;
  ec2: Ec2;
  efs: Efs;
  guestReports: GuestReports;
  iam: Iam;
  loadBalancing: LoadBalancing;
  rds: Rds;
  route53: Route53;
  s3: S3;
  secrets: Secrets;
  sns: Sns;
  sqs: Sqs;
  ssm: Ssm;
  waitHandles: WaitHandles;
  /** Masks the secrets of a stack in text that came from its guests. */
  redact(stackId: string, text: string): string;
}

export function createServices(
  context: ServiceContext,
  machines: Pick<Ec2Dependencies, 'compute' | 'imageOverrides' | 'maxGuests'>,
): Services {
  const iam = new Iam(context);
  const redactor = new Redactor(context.store);
  const sqs = new Sqs(context);
  const ec2: Ec2 = new Ec2(context, {
    ...machines,
    findInstanceProfile: (nameOrArn) => iam.findInstanceProfile(nameOrArn),
    zonesOf: (vpc) => route53.visibleFrom(vpc),
  });
  const route53 = new Route53(context, ec2);
  const guestReports = new GuestReports(context);
  const loadBalancing = new LoadBalancing(context, ec2);
  const sns = new Sns(context, sqs);
  return {
    autoScaling: new AutoScaling(context, { ec2, guestReports, loadBalancing, sns }),
    context,
    customAnswers: new CustomAnswers(context.store),
    ec2,
    efs: new Efs(context, ec2),
    guestReports,
    iam,
    loadBalancing,
    rds: new Rds(context, ec2),
    route53,
    s3: new S3(context),
    secrets: new Secrets(context),
    sns,
    sqs,
    ssm: new Ssm(context),
    waitHandles: new WaitHandles(context),
    redact: (stackId, text) => redactor.redact(stackId, text),
  };
}
