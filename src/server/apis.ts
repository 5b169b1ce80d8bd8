import type { Api } from '../api/service-api.ts';
import type { Engine } from '../engine/engine.ts';

/** AWS's services by signing name. Each is loaded when it is first called. */
export function apisOf(engine: Engine): Record<string, () => Promise<Api>> {
  return {
    autoscaling: async () => (await import('../api/autoscaling/api.ts')).autoScalingApi,
    cloudformation: async () => (await import('../api/cloudformation/api.ts')).cloudFormationApi(engine),
    ec2: async () => (await import('../api/ec2/api.ts')).ec2Api,
    elasticloadbalancing: async () => (await import('../api/load-balancing/api.ts')).loadBalancingApi,
    iam: async () => (await import('../api/iam/api.ts')).iamApi,
    rds: async () => (await import('../api/rds/api.ts')).rdsApi,
    route53: async () => (await import('../api/route53/api.ts')).route53Api,
    s3: async () => (await import('../api/s3/api.ts')).s3Api,
    secretsmanager: async () => (await import('../api/secrets/api.ts')).secretsApi,
    sns: async () => (await import('../api/sns/api.ts')).snsApi,
    sqs: async () => (await import('../api/sqs/api.ts')).sqsApi,
    ssm: async () => (await import('../api/ssm/api.ts')).ssmApi,
    sts: async () => (await import('../api/sts/api.ts')).stsApi,
  };
}
