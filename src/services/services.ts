import type { ServiceContext } from './context.ts';
import { Ec2, type Ec2Dependencies } from './ec2/ec2.ts';
import { Iam } from './iam/iam.ts';
import { S3 } from './s3/s3.ts';
import { Secrets } from './secrets/secrets.ts';
import { Sns } from './sns/sns.ts';
import { Sqs } from './sqs/sqs.ts';
import { Ssm } from './ssm/ssm.ts';

export interface Services {
  context: ServiceContext;
  ec2: Ec2;
  iam: Iam;
  s3: S3;
  secrets: Secrets;
  sns: Sns;
  sqs: Sqs;
  ssm: Ssm;
}

export function createServices(
  context: ServiceContext,
  machines: Pick<Ec2Dependencies, 'compute' | 'imageOverrides'>,
): Services {
  const iam = new Iam(context);
  const sqs = new Sqs(context);
  return {
    context,
    ec2: new Ec2(context, { ...machines, findInstanceProfile: (nameOrArn) => iam.findInstanceProfile(nameOrArn) }),
    iam,
    s3: new S3(context),
    secrets: new Secrets(context),
    sns: new Sns(context, sqs),
    sqs,
    ssm: new Ssm(context),
  };
}
