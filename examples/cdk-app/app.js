import { readFileSync } from 'node:fs';
import { App, CfnOutput, CustomResource, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import * as autoscaling from 'aws-cdk-lib/aws-autoscaling';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as elb from 'aws-cdk-lib/aws-elasticloadbalancingv2';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import * as s3 from 'aws-cdk-lib/aws-s3';
import { BucketDeployment, Source } from 'aws-cdk-lib/aws-s3-deployment';
import * as cr from 'aws-cdk-lib/custom-resources';

const stack = new Stack(new App(), 'CdkSite');

// A custom resource closes the VPC's default security group, and another empties the bucket before it is deleted.
const vpc = new ec2.Vpc(stack, 'Network');
const bucket = new s3.Bucket(stack, 'Files', { autoDeleteObjects: true, removalPolicy: RemovalPolicy.DESTROY });
const deployment = new BucketDeployment(stack, 'Site', { sources: [Source.asset('site')], destinationBucket: bucket });

// This resource does not depend on the deployment, so its provider has to wait for the page.
const handler = (name) =>
  new lambda.Function(stack, name, {
    runtime: lambda.Runtime.NODEJS_22_X,
    code: lambda.Code.fromInline(readFileSync('wait-for-page.cjs', 'utf8')),
    handler: `index.${name}`,
    timeout: Duration.minutes(1),
  });
const isCompleteHandler = handler('isComplete');
bucket.grantRead(isCompleteHandler);
const waiter = new cr.Provider(stack, 'Waiter', { onEventHandler: handler('onEvent'), isCompleteHandler });
const page = new CustomResource(stack, 'Page', {
  serviceToken: waiter.serviceToken,
  properties: { Bucket: bucket.bucketName, Key: 'index.html' },
});

const zones = new cr.AwsCustomResource(stack, 'Zones', {
  onUpdate: {
    service: 'EC2',
    action: 'DescribeAvailabilityZones',
    outputPaths: ['AvailabilityZones.0.ZoneId'],
    physicalResourceId: cr.PhysicalResourceId.of('zones'),
  },
  policy: cr.AwsCustomResourcePolicy.fromSdkCalls({ resources: cr.AwsCustomResourcePolicy.ANY_RESOURCE }),
});

const group = new autoscaling.AutoScalingGroup(stack, 'Servers', {
  vpc,
  instanceType: new ec2.InstanceType('t3.micro'),
  machineImage: ec2.MachineImage.latestAmazonLinux2023(),
  init: ec2.CloudFormationInit.fromElements(
    ec2.InitPackage.yum('httpd'),
    ec2.InitFile.fromS3Object('/var/www/html/index.html', deployment.deployedBucket, 'index.html'),
    ec2.InitService.enable('httpd', { serviceManager: ec2.ServiceManager.SYSTEMD }),
  ),
  signals: autoscaling.Signals.waitForAll({ timeout: Duration.minutes(10) }),
});

const balancer = new elb.ApplicationLoadBalancer(stack, 'Balancer', { vpc, internetFacing: true });
balancer.addListener('Http', { port: 80 }).addTargets('Servers', { port: 80, targets: [group] });

new CfnOutput(stack, 'WebsiteURL', { value: `http://${balancer.loadBalancerDnsName}/` });
new CfnOutput(stack, 'PageBytes', { value: page.getAttString('Bytes') });
new CfnOutput(stack, 'FirstZone', { value: zones.getResponseField('AvailabilityZones.0.ZoneId') });
