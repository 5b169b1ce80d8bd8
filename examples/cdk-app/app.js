import { App, CfnOutput, Duration, Stack } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';

const stack = new Stack(new App(), 'CdkWebServer');

const vpc = new ec2.Vpc(stack, 'Network', {
  maxAzs: 1,
  subnetConfiguration: [{ name: 'Public', subnetType: ec2.SubnetType.PUBLIC }],
});

const server = new ec2.Instance(stack, 'Server', {
  vpc,
  instanceType: new ec2.InstanceType('t3.micro'),
  machineImage: ec2.MachineImage.latestAmazonLinux2023(),
  init: ec2.CloudFormationInit.fromElements(
    ec2.InitPackage.yum('httpd'),
    ec2.InitFile.fromAsset('/var/www/html/index.html', 'index.html'),
    ec2.InitService.enable('httpd', { serviceManager: ec2.ServiceManager.SYSTEMD }),
  ),
  initOptions: { timeout: Duration.minutes(10) },
});
server.connections.allowFromAnyIpv4(ec2.Port.HTTP);

new CfnOutput(stack, 'WebsiteURL', { value: `http://${server.instancePublicDnsName}/` });
