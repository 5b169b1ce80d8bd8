Description: Servers in private subnets, behind CloudFront and a load balancer. Systems Manager installs their app.

Parameters:
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
  CloudFrontPrefixList:
    Type: String
    Default: pl-3b927c52
    Description: The id of com.amazonaws.global.cloudfront.origin-facing. The default is that of us-east-1.

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties: { CidrBlock: 10.0.0.0/16, EnableDnsHostnames: true }

  # The public subnets hold only the load balancer.
  PublicA:
    Type: AWS::EC2::Subnet
    Properties: { VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24, AvailabilityZone: !Select [0, !GetAZs ""] }
  PublicB:
    Type: AWS::EC2::Subnet
    Properties: { VpcId: !Ref Vpc, CidrBlock: 10.0.1.0/24, AvailabilityZone: !Select [1, !GetAZs ""] }
  Gateway:
    Type: AWS::EC2::InternetGateway
  GatewayAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties: { VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway }
  PublicRoutes:
    Type: AWS::EC2::RouteTable
    Properties: { VpcId: !Ref Vpc }
  WayOut:
    Type: AWS::EC2::Route
    DependsOn: GatewayAttachment
    Properties: { RouteTableId: !Ref PublicRoutes, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway }
  PublicARoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref PublicA, RouteTableId: !Ref PublicRoutes }
  PublicBRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref PublicB, RouteTableId: !Ref PublicRoutes }

  # The private subnets have no way out. Their servers reach AWS through endpoints.
  PrivateA:
    Type: AWS::EC2::Subnet
    Properties: { VpcId: !Ref Vpc, CidrBlock: 10.0.2.0/24, AvailabilityZone: !Select [0, !GetAZs ""] }
  PrivateB:
    Type: AWS::EC2::Subnet
    Properties: { VpcId: !Ref Vpc, CidrBlock: 10.0.3.0/24, AvailabilityZone: !Select [1, !GetAZs ""] }
  PrivateRoutes:
    Type: AWS::EC2::RouteTable
    Properties: { VpcId: !Ref Vpc }
  PrivateARoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref PrivateA, RouteTableId: !Ref PrivateRoutes }
  PrivateBRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref PrivateB, RouteTableId: !Ref PrivateRoutes }

  EndpointFirewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTPS from the servers
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 443, ToPort: 443, SourceSecurityGroupId: !Ref ServerFirewall }

  SsmEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      ServiceName: !Sub com.amazonaws.${AWS::Region}.ssm
      VpcEndpointType: Interface
      PrivateDnsEnabled: true
      VpcId: !Ref Vpc
      SubnetIds: [!Ref PrivateA, !Ref PrivateB]
      SecurityGroupIds: [!Ref EndpointFirewall]

  MessagesEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      ServiceName: !Sub com.amazonaws.${AWS::Region}.ssmmessages
      VpcEndpointType: Interface
      PrivateDnsEnabled: true
      VpcId: !Ref Vpc
      SubnetIds: [!Ref PrivateA, !Ref PrivateB]
      SecurityGroupIds: [!Ref EndpointFirewall]

  LogsEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      ServiceName: !Sub com.amazonaws.${AWS::Region}.logs
      VpcEndpointType: Interface
      PrivateDnsEnabled: true
      VpcId: !Ref Vpc
      SubnetIds: [!Ref PrivateA, !Ref PrivateB]
      SecurityGroupIds: [!Ref EndpointFirewall]

  ScalingEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      ServiceName: !Sub com.amazonaws.${AWS::Region}.autoscaling
      VpcEndpointType: Interface
      PrivateDnsEnabled: true
      VpcId: !Ref Vpc
      SubnetIds: [!Ref PrivateA, !Ref PrivateB]
      SecurityGroupIds: [!Ref EndpointFirewall]

  # On AWS, the CloudWatch agent's package comes from S3.
  S3Endpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      ServiceName: !Sub com.amazonaws.${AWS::Region}.s3
      VpcId: !Ref Vpc
      RouteTableIds: [!Ref PrivateRoutes]

  BalancerFirewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from CloudFront
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 80, ToPort: 80, SourcePrefixListId: !Ref CloudFrontPrefixList }

  ServerFirewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from the load balancer
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 8000, ToPort: 8000, SourceSecurityGroupId: !Ref BalancerFirewall }

  Balancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    DependsOn: WayOut
    Properties:
      Subnets: [!Ref PublicA, !Ref PublicB]
      SecurityGroups: [!Ref BalancerFirewall]

  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref Vpc
      Protocol: HTTP
      Port: 8000
      HealthCheckIntervalSeconds: 5
      HealthCheckTimeoutSeconds: 4
      HealthyThresholdCount: 2
      TargetGroupAttributes:
        - { Key: deregistration_delay.timeout_seconds, Value: "5" }

  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref Balancer
      Protocol: HTTP
      Port: 80
      DefaultActions:
        - { Type: forward, TargetGroupArn: !Ref Targets }

  Distribution:
    Type: AWS::CloudFront::Distribution
    Properties:
      DistributionConfig:
        Enabled: true
        Origins:
          - Id: balancer
            DomainName: !GetAtt Balancer.DNSName
            CustomOriginConfig: { OriginProtocolPolicy: http-only }
        DefaultCacheBehavior:
          TargetOriginId: balancer
          ViewerProtocolPolicy: allow-all
          CachePolicyId: 4135ea2d-6df8-44a3-9df3-4b5a84be39ad # CachingDisabled

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement:
          - { Effect: Allow, Principal: { Service: ec2.amazonaws.com }, Action: "sts:AssumeRole" }
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonSSMManagedInstanceCore
        - !Sub arn:${AWS::Partition}:iam::aws:policy/CloudWatchAgentServerPolicy
      Policies:
        - PolicyName: ready
          PolicyDocument:
            Statement:
              - Effect: Allow
                Action: autoscaling:CompleteLifecycleAction
                Resource: !Sub arn:${AWS::Partition}:autoscaling:*:*:autoScalingGroup:*:autoScalingGroupName/${AWS::StackName}

  Profile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref Role]

  Log:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /${AWS::StackName}/app
      RetentionInDays: 7

  LogSettings:
    Type: AWS::SSM::Parameter
    Properties:
      Type: String
      Value: !Sub |
        {"logs": {"logs_collected": {"files": {"collect_list": [
          {"file_path": "/var/log/app.log", "log_group_name": "${Log}", "log_stream_name": "{instance_id}"}
        ]}}}}

  Install:
    Type: AWS::SSM::Document
    Properties:
      DocumentType: Command
      Content:
        schemaVersion: "2.2"
        description: Installs the app and its log shipper, and then lets the instance into service.
        mainSteps:
          - name: installApp
            action: aws:runShellScript
            inputs:
              onFailure: exit
              runCommand:
                - |
                  #!/bin/bash -e
                  mkdir -p /srv/app
                  echo "Hello from $AWS_SSM_INSTANCE_ID" >/srv/app/index.html
                  cat >/etc/systemd/system/app.service <<'END'
                  [Service]
                  User=nobody
                  ExecStart=/usr/bin/python3 -u -m http.server 8000 --directory /srv/app
                  StandardOutput=append:/var/log/app.log

                  [Install]
                  WantedBy=multi-user.target
                  END
                  systemctl enable --now app
          - name: installLogShipper
            action: aws:configurePackage
            inputs: { name: AmazonCloudWatchAgent, action: Install, onFailure: exit }
          - name: startLogShipper
            action: aws:runDocument
            inputs:
              onFailure: exit
              documentType: SSMDocument
              documentPath: AmazonCloudWatch-ManageAgent
              documentParameters: { optionalConfigurationLocation: !Ref LogSettings }
          - name: enterService
            action: aws:runShellScript
            inputs:
              runCommand:
                - !Sub |
                  #!/bin/bash -e
                  curl --fail --silent --show-error --retry 20 --retry-connrefused --retry-delay 1 localhost:8000
                  # When the association is updated, an instance is in service already and has no action to complete.
                  [[ -e /srv/app/.in-service ]] && exit
                  aws autoscaling complete-lifecycle-action --region ${AWS::Region} --instance-id "$AWS_SSM_INSTANCE_ID" \
                    --auto-scaling-group-name ${AWS::StackName} --lifecycle-hook-name install --lifecycle-action-result CONTINUE
                  touch /srv/app/.in-service

  # It finds instances by their tag, so it can exist before the group, which waits for its work.
  Setup:
    Type: AWS::SSM::Association
    Properties:
      Name: !Ref Install
      Targets:
        - { Key: "tag:App", Values: [!Ref AWS::StackName] }

  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: t3.micro
        IamInstanceProfile: { Arn: !GetAtt Profile.Arn }
        SecurityGroupIds: [!Ref ServerFirewall]

  Servers:
    Type: AWS::AutoScaling::AutoScalingGroup
    DependsOn: [Setup, Listener, PrivateARoutes, PrivateBRoutes, ScalingEndpoint, S3Endpoint]
    Properties:
      AutoScalingGroupName: !Ref AWS::StackName
      MinSize: "2"
      MaxSize: "2"
      VPCZoneIdentifier: [!Ref PrivateA, !Ref PrivateB]
      LaunchTemplate: { LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber }
      TargetGroupARNs: [!Ref Targets]
      HealthCheckType: ELB
      HealthCheckGracePeriod: 60
      DefaultInstanceWarmup: 0
      InstanceMaintenancePolicy: { MinHealthyPercentage: 100, MaxHealthyPercentage: 200 }
      LifecycleHookSpecificationList:
        - LifecycleHookName: install
          LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
          HeartbeatTimeout: 600
          DefaultResult: ABANDON
      Tags:
        - { Key: App, Value: !Ref AWS::StackName, PropagateAtLaunch: true }

Outputs:
  Url:
    Value: !Sub http://${Distribution.DomainName}
