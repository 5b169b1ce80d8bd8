Description: A valid resource of every real type, for the fuzzers to start from.
Resources:
  Vpc: { Type: AWS::EC2::VPC, Properties: { CidrBlock: 10.0.0.0/16, EnableDnsHostnames: true } }
  Block: { Type: AWS::EC2::VPCCidrBlock, Properties: { VpcId: !Ref Vpc, CidrBlock: 10.1.0.0/16 } }
  SubnetA: { Type: AWS::EC2::Subnet, Properties: { VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24, AvailabilityZone: !Select [0, !GetAZs ''] } }
  SubnetB: { Type: AWS::EC2::Subnet, Properties: { VpcId: !Ref Vpc, CidrBlock: 10.0.1.0/24, AvailabilityZone: !Select [1, !GetAZs ''] } }
  Gateway: { Type: AWS::EC2::InternetGateway, Properties: { Tags: [{ Key: Name, Value: out }] } }
  Attachment: { Type: AWS::EC2::VPCGatewayAttachment, Properties: { VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway } }
  Table: { Type: AWS::EC2::RouteTable, Properties: { VpcId: !Ref Vpc } }
  Route: { Type: AWS::EC2::Route, DependsOn: Attachment, Properties: { RouteTableId: !Ref Table, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway } }
  Routed: { Type: AWS::EC2::SubnetRouteTableAssociation, Properties: { SubnetId: !Ref SubnetA, RouteTableId: !Ref Table } }
  Acl: { Type: AWS::EC2::NetworkAcl, Properties: { VpcId: !Ref Vpc } }
  Entry: { Type: AWS::EC2::NetworkAclEntry, Properties: { NetworkAclId: !Ref Acl, RuleNumber: 10, Protocol: 6, RuleAction: allow, CidrBlock: 0.0.0.0/0, PortRange: { From: 80, To: 80 } } }
  Guarded: { Type: AWS::EC2::SubnetNetworkAclAssociation, Properties: { SubnetId: !Ref SubnetB, NetworkAclId: !Ref Acl } }
  Firewall: { Type: AWS::EC2::SecurityGroup, Properties: { VpcId: !Ref Vpc, GroupDescription: web, SecurityGroupIngress: [{ IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 0.0.0.0/0 }] } }
  In: { Type: AWS::EC2::SecurityGroupIngress, Properties: { GroupId: !Ref Firewall, IpProtocol: tcp, FromPort: 22, ToPort: 22, SourceSecurityGroupId: !Ref Firewall } }
  Out: { Type: AWS::EC2::SecurityGroupEgress, Properties: { GroupId: !Ref Firewall, IpProtocol: udp, FromPort: 53, ToPort: 53, CidrIp: 10.0.0.0/8 } }
  Endpoint: { Type: AWS::EC2::VPCEndpoint, Properties: { VpcId: !Ref Vpc, ServiceName: !Sub 'com.amazonaws.${AWS::Region}.s3', RouteTableIds: [!Ref Table], PolicyDocument: { Statement: [{ Effect: Allow, Principal: '*', Action: '*', Resource: '*' }] } } }
  NatAddress: { Type: AWS::EC2::EIP, Properties: { Domain: vpc } }
  Nat: { Type: AWS::EC2::NatGateway, DependsOn: Attachment, Properties: { SubnetId: !Ref SubnetA, AllocationId: !GetAtt NatAddress.AllocationId } }
  Interface: { Type: AWS::EC2::NetworkInterface, Properties: { SubnetId: !Ref SubnetA, GroupSet: [!Ref Firewall] } }
  Key: { Type: AWS::EC2::KeyPair, Properties: { KeyName: !Ref AWS::StackName, KeyType: ed25519 } }
  Instance:
    Type: AWS::EC2::Instance
    Metadata: { AWS::CloudFormation::Init: { config: { files: { /etc/motd: { content: hello, mode: '000644' } } } } }
    Properties: { ImageId: ami-12345678, InstanceType: t3.micro, SubnetId: !Ref SubnetA, UserData: !Base64 "#!/bin/sh" }
  Volume: { Type: AWS::EC2::Volume, Properties: { AvailabilityZone: !GetAtt Instance.AvailabilityZone, Size: 10, VolumeType: gp3 } }
  VolumeAttachment: { Type: AWS::EC2::VolumeAttachment, Properties: { InstanceId: !Ref Instance, VolumeId: !Ref Volume, Device: /dev/sdf } }
  Address: { Type: AWS::EC2::EIP, Properties: { Domain: vpc } }
  Addressed: { Type: AWS::EC2::EIPAssociation, DependsOn: Attachment, Properties: { InstanceId: !Ref Instance, AllocationId: !GetAtt Address.AllocationId } }
  Launch: { Type: AWS::EC2::LaunchTemplate, Properties: { LaunchTemplateData: { ImageId: ami-12345678, InstanceType: t3.micro } } }
  Configuration: { Type: AWS::AutoScaling::LaunchConfiguration, Properties: { ImageId: ami-12345678, InstanceType: t3.micro } }
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    CreationPolicy: { ResourceSignal: { Count: 0, Timeout: PT1S }, AutoScalingCreationPolicy: { MinSuccessfulInstancesPercent: 100 } }
    UpdatePolicy: { AutoScalingRollingUpdate: { MaxBatchSize: 1, MinInstancesInService: 0, PauseTime: PT0S, SuspendProcesses: [HealthCheck] } }
    Properties: { MinSize: 1, MaxSize: 2, VPCZoneIdentifier: [!Ref SubnetA], LaunchTemplate: { LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber } }
  Scaling: { Type: AWS::AutoScaling::ScalingPolicy, Properties: { AutoScalingGroupName: !Ref Group, AdjustmentType: ChangeInCapacity, ScalingAdjustment: 1 } }
  Hook: { Type: AWS::AutoScaling::LifecycleHook, Properties: { AutoScalingGroupName: !Ref Group, LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING', HeartbeatTimeout: 30 } }
  Classic: { Type: AWS::ElasticLoadBalancing::LoadBalancer, Properties: { Scheme: internal, Subnets: [!Ref SubnetA], Listeners: [{ LoadBalancerPort: 80, InstancePort: 80, Protocol: HTTP }], HealthCheck: { Target: 'HTTP:80/', Interval: 10, Timeout: 5, HealthyThreshold: 2, UnhealthyThreshold: 2 } } }
  Balancer: { Type: AWS::ElasticLoadBalancingV2::LoadBalancer, Properties: { Scheme: internal, Subnets: [!Ref SubnetA, !Ref SubnetB] } }
  Targets: { Type: AWS::ElasticLoadBalancingV2::TargetGroup, Properties: { VpcId: !Ref Vpc, Port: 80, Protocol: HTTP, Matcher: { HttpCode: 200-299 } } }
  Listener: { Type: AWS::ElasticLoadBalancingV2::Listener, Properties: { LoadBalancerArn: !Ref Balancer, Port: 80, Protocol: HTTP, DefaultActions: [{ Type: forward, TargetGroupArn: !Ref Targets }] } }
  Rule: { Type: AWS::ElasticLoadBalancingV2::ListenerRule, Properties: { ListenerArn: !Ref Listener, Priority: 1, Conditions: [{ Field: path-pattern, Values: [/old/*] }], Actions: [{ Type: redirect, RedirectConfig: { Path: /new, StatusCode: HTTP_301 } }] } }
  Caching: { Type: AWS::CloudFront::CachePolicy, Properties: { CachePolicyConfig: { Name: !Ref AWS::StackName, MinTTL: 0, DefaultTTL: 1, MaxTTL: 1, ParametersInCacheKeyAndForwardedToOrigin: { EnableAcceptEncodingGzip: true, CookiesConfig: { CookieBehavior: all }, HeadersConfig: { HeaderBehavior: none }, QueryStringsConfig: { QueryStringBehavior: all } } } } }
  Passing: { Type: AWS::CloudFront::OriginRequestPolicy, Properties: { OriginRequestPolicyConfig: { Name: !Ref AWS::StackName, CookiesConfig: { CookieBehavior: none }, HeadersConfig: { HeaderBehavior: allViewer }, QueryStringsConfig: { QueryStringBehavior: none } } } }
  Inside: { Type: AWS::CloudFront::VpcOrigin, DependsOn: Attachment, Properties: { VpcOriginEndpointConfig: { Name: inside, Arn: !Ref Balancer, OriginProtocolPolicy: http-only } } }
  Edge: { Type: AWS::CloudFront::Distribution, Properties: { DistributionConfig: { Enabled: true, Origins: [{ Id: o, DomainName: !GetAtt Balancer.DNSName, VpcOriginConfig: { VpcOriginId: !Ref Inside } }], DefaultCacheBehavior: { TargetOriginId: o, ViewerProtocolPolicy: allow-all, CachePolicyId: !Ref Caching, OriginRequestPolicyId: !Ref Passing } } } }
  Files: { Type: AWS::EFS::FileSystem, Properties: { Encrypted: true } }
  Mount: { Type: AWS::EFS::MountTarget, Properties: { FileSystemId: !Ref Files, SubnetId: !Ref SubnetA, SecurityGroups: [!Ref Firewall] } }
  Access: { Type: AWS::EFS::AccessPoint, Properties: { FileSystemId: !Ref Files, RootDirectory: { Path: /a, CreationInfo: { OwnerUid: 1, OwnerGid: 1, Permissions: 755 } } } }
  Role: { Type: AWS::IAM::Role, Properties: { AssumeRolePolicyDocument: { Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: ec2.amazonaws.com, AWS: !Ref AWS::AccountId } }] } } }
  Profile: { Type: AWS::IAM::InstanceProfile, Properties: { Roles: [!Ref Role] } }
  User: { Type: AWS::IAM::User, Properties: { Path: /people/ } }
  Team: { Type: AWS::IAM::Group, Properties: { Path: /teams/ } }
  Member: { Type: AWS::IAM::UserToGroupAddition, Properties: { GroupName: !Ref Team, Users: [!Ref User] } }
  UserKey: { Type: AWS::IAM::AccessKey, Properties: { UserName: !Ref User } }
  Managed: { Type: AWS::IAM::ManagedPolicy, Properties: { Roles: [!Ref Role], PolicyDocument: { Version: 2012-10-17, Statement: [{ Effect: Allow, Action: 's3:*', Resource: '*', Condition: { StringLike: { s3:prefix: a* } } }] } } }
  Inline: { Type: AWS::IAM::Policy, Properties: { PolicyName: a, Roles: [!Ref Role], PolicyDocument: { Statement: { Effect: Deny, NotAction: 's3:*', Resource: '*' } } } }
  RolePolicy: { Type: AWS::IAM::RolePolicy, Properties: { PolicyName: b, RoleName: !Ref Role, PolicyDocument: { Statement: { Effect: Allow, Action: '*', Resource: '*' } } } }
  UserPolicy: { Type: AWS::IAM::UserPolicy, Properties: { PolicyName: c, UserName: !Ref User, PolicyDocument: { Statement: { Effect: Allow, Action: '*', Resource: '*' } } } }
  TeamPolicy: { Type: AWS::IAM::GroupPolicy, Properties: { PolicyName: d, GroupName: !Ref Team, PolicyDocument: { Statement: { Effect: Allow, Action: '*', Resource: '*' } } } }
  Subnets: { Type: AWS::RDS::DBSubnetGroup, Properties: { DBSubnetGroupDescription: both, SubnetIds: [!Ref SubnetA, !Ref SubnetB] } }
  Settings: { Type: AWS::RDS::DBParameterGroup, Properties: { Description: tuned, Family: mysql8.0, Parameters: { max_connections: 10 } } }
  DataGroup: { Type: AWS::RDS::DBSecurityGroup, Properties: { GroupDescription: data, DBSecurityGroupIngress: [{ CIDRIP: 10.0.0.0/16 }] } }
  DataIn: { Type: AWS::RDS::DBSecurityGroupIngress, Properties: { DBSecurityGroupName: !Ref DataGroup, CIDRIP: 10.1.0.0/16 } }
  Database: { Type: AWS::RDS::DBInstance, DeletionPolicy: Delete, Properties: { Engine: mysql, DBInstanceClass: db.t3.micro, AllocatedStorage: 20, MasterUsername: admin, MasterUserPassword: for-tests-only, DBSubnetGroupName: !Ref Subnets } }
  Zone: { Type: AWS::Route53::HostedZone, Properties: { Name: example.test, VPCs: [{ VPCId: !Ref Vpc, VPCRegion: !Ref AWS::Region }] } }
  Record: { Type: AWS::Route53::RecordSet, Properties: { HostedZoneId: !Ref Zone, Name: a.example.test, Type: A, TTL: 60, ResourceRecords: [10.0.0.9] } }
  Records: { Type: AWS::Route53::RecordSetGroup, Properties: { HostedZoneId: !Ref Zone, RecordSets: [{ Name: b.example.test, Type: TXT, TTL: 60, ResourceRecords: ['"hello"'] }] } }
  Bucket: { Type: AWS::S3::Bucket, Properties: { VersioningConfiguration: { Status: Enabled } } }
  BucketPolicy: { Type: AWS::S3::BucketPolicy, Properties: { Bucket: !Ref Bucket, PolicyDocument: { Statement: [{ Effect: Allow, Principal: { AWS: !Ref AWS::AccountId }, Action: s3:GetObject, Resource: !Sub '${Bucket.Arn}/*' }] } } }
  Queue: { Type: AWS::SQS::Queue, Properties: { DelaySeconds: 0 } }
  QueuePolicy: { Type: AWS::SQS::QueuePolicy, Properties: { Queues: [!Ref Queue], PolicyDocument: { Statement: [{ Effect: Allow, Principal: '*', Action: 'sqs:*', Resource: '*' }] } } }
  Topic: { Type: AWS::SNS::Topic, Properties: { DisplayName: news } }
  TopicPolicy: { Type: AWS::SNS::TopicPolicy, Properties: { Topics: [!Ref Topic], PolicyDocument: { Statement: [{ Effect: Allow, Principal: '*', Action: sns:Publish, Resource: '*' }] } } }
  Subscription: { Type: AWS::SNS::Subscription, Properties: { TopicArn: !Ref Topic, Protocol: sqs, Endpoint: !GetAtt Queue.Arn, FilterPolicy: { size: [{ numeric: ['>', 1] }, { prefix: a }] } } }
  Parameter: { Type: AWS::SSM::Parameter, Properties: { Type: String, Value: a } }
  Document: { Type: AWS::SSM::Document, Properties: { Content: { schemaVersion: '2.2', parameters: { word: { type: String } }, mainSteps: [{ name: say, action: 'aws:runShellScript', inputs: { runCommand: ['echo {{ word }}'] } }] } } }
  SsmAssociation: { Type: AWS::SSM::Association, Properties: { Name: !Ref Document, Parameters: { word: [a] }, Targets: [{ Key: InstanceIds, Values: [!Ref Instance] }] } }
  Secret: { Type: AWS::SecretsManager::Secret, Properties: { GenerateSecretString: { SecretStringTemplate: '{}', GenerateStringKey: password, PasswordLength: 12 } } }
  SecretPolicy: { Type: AWS::SecretsManager::ResourcePolicy, Properties: { SecretId: !Ref Secret, ResourcePolicy: { Statement: [{ Effect: Allow, Principal: { AWS: !Ref AWS::AccountId }, Action: 'secretsmanager:*', Resource: '*' }] } } }
  Handle: { Type: AWS::CloudFormation::WaitConditionHandle, Properties: {} }
  Wait: { Type: AWS::CloudFormation::WaitCondition, Properties: { Handle: !Ref Handle, Timeout: 1, Count: 0 } }
  Child: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: https://templates.s3.amazonaws.com/child } }
  Analytics: { Type: AWS::CDK::Metadata, Properties: { Analytics: v2 } }
  Runner: { Type: AWS::IAM::Role, Properties: { AssumeRolePolicyDocument: { Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: [lambda.amazonaws.com, states.amazonaws.com] } }] } } }
  Layer: { Type: AWS::Lambda::LayerVersion, Properties: { Content: { S3Bucket: elsewhere, S3Key: layer.zip } } }
  Function: { Type: AWS::Lambda::Function, Properties: { Runtime: python3.13, Handler: index.handler, Role: !GetAtt Runner.Arn, Code: { ZipFile: 'def handler(event, context): pass' } } }
  Release: { Type: AWS::Lambda::Version, Properties: { FunctionName: !Ref Function } }
  Live: { Type: AWS::Lambda::Alias, Properties: { FunctionName: !Ref Function, FunctionVersion: !GetAtt Release.Version, Name: live } }
  MayInvoke: { Type: AWS::Lambda::Permission, Properties: { FunctionName: !Ref Function, Action: lambda:InvokeFunction, Principal: sns.amazonaws.com } }
  Macro: { Type: AWS::CloudFormation::Macro, Properties: { Name: Expand, FunctionName: !GetAtt Function.Arn } }
  Cipher: { Type: AWS::KMS::Key, Properties: { Description: Data } }
  CipherAlias: { Type: AWS::KMS::Alias, Properties: { AliasName: !Sub 'alias/${Cipher}', TargetKeyId: !Ref Cipher } }
  Certificate: { Type: AWS::CertificateManager::Certificate, Properties: { DomainName: www.example.com } }
  Logs: { Type: AWS::Logs::LogGroup, Properties: { RetentionInDays: 7 } }
  Stream: { Type: AWS::Logs::LogStream, Properties: { LogGroupName: !Ref Logs } }
  Machine: { Type: AWS::StepFunctions::StateMachine, Properties: { RoleArn: !GetAtt Runner.Arn, Definition: { StartAt: Done, States: { Done: { Type: Succeed } } } } }
