Description: Three web servers behind an application load balancer, replaced one at a time.

Parameters:
  Release:
    Type: Number
    Default: 1
    Description: Change it and deploy again, and the servers are replaced without a failed request.
  KeepAlive:
    Type: String
    Default: "On"
    AllowedPattern: \w+
    Description: Apache takes On and Off. Any other word makes a bad update, which rolls back.
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2
  Vpc:
    Type: AWS::EC2::VPC::Id
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Public subnets, in two zones or more.

Resources:
  BalancerFirewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from anywhere
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 0.0.0.0/0 }

  ServerFirewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from the load balancer
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 80, ToPort: 80, SourceSecurityGroupId: !Ref BalancerFirewall }

  Balancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties:
      Subnets: !Ref Subnets
      SecurityGroups: [!Ref BalancerFirewall]

  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref Vpc
      Protocol: HTTP
      Port: 80
      HealthCheckIntervalSeconds: 5
      HealthCheckTimeoutSeconds: 4
      HealthyThresholdCount: 2

  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref Balancer
      Protocol: HTTP
      Port: 80
      DefaultActions:
        - { Type: forward, TargetGroupArn: !Ref Targets }

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement:
          - { Effect: Allow, Action: "sts:AssumeRole", Principal: { Service: ec2.amazonaws.com } }
      Policies:
        - PolicyName: read-own-health
          PolicyDocument:
            Statement:
              - { Effect: Allow, Action: "elasticloadbalancing:DescribeTargetHealth", Resource: "*" }

  Profile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref Role]

  # A group rolls when its launch template's properties change, and not for Metadata. So the release is in the user data.
  Server:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: t3.micro
        IamInstanceProfile: { Arn: !GetAtt Profile.Arn }
        SecurityGroupIds: [!Ref ServerFirewall]
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash -e
            trap '/opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Servers --region ${AWS::Region}' EXIT
            id=$(cat /var/lib/cloud/data/instance-id)
            yum install -y httpd
            echo "Release ${Release} on $id" > /var/www/html/index.html
            echo "KeepAlive ${KeepAlive}" > /etc/httpd/conf.d/site.conf
            systemctl enable --now httpd

            # The signal lets an old server go, so it waits until this one takes requests.
            health() {
              aws elbv2 describe-target-health --region ${AWS::Region} --target-group-arn ${Targets} \
                --targets "Id=$id" --query 'TargetHealthDescriptions[0].TargetHealth.State' --output text
            }
            until [ "$(health)" = healthy ]; do sleep 1; done

  Servers:
    Type: AWS::AutoScaling::AutoScalingGroup
    DependsOn: Listener
    CreationPolicy:
      ResourceSignal: { Count: 3, Timeout: PT10M }
    UpdatePolicy:
      AutoScalingRollingUpdate:
        MaxBatchSize: 1
        MinInstancesInService: 3
        WaitOnResourceSignals: true
        PauseTime: PT10M
        SuspendProcesses: [HealthCheck, ReplaceUnhealthy, AZRebalance]
    Properties:
      LaunchTemplate:
        LaunchTemplateId: !Ref Server
        Version: !GetAtt Server.LatestVersionNumber
      VPCZoneIdentifier: !Ref Subnets
      TargetGroupARNs: [!Ref Targets]
      HealthCheckType: ELB
      HealthCheckGracePeriod: 300
      MinSize: 3
      MaxSize: 4
      DesiredCapacity: 3

Outputs:
  URL:
    Value: !Sub http://${Balancer.DNSName}/
