Description: Two instances that run the same AWS::CloudFormation::Init, and differ only in a tag.

Parameters:
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - { Effect: Allow, Principal: { Service: ec2.amazonaws.com }, Action: sts:AssumeRole }
      Policies:
        - PolicyName: read-tags
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - { Effect: Allow, Action: ec2:DescribeTags, Resource: '*' }
  Profile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref Role]

  # Any resource can hold the metadata. A handle costs nothing and exists before the instances.
  Shared:
    Type: AWS::CloudFormation::WaitConditionHandle
    Metadata:
      AWS::CloudFormation::Init:
        config:
          files:
            /usr/local/bin/my-job:
              mode: '000755'
              content: !Sub |
                #!/bin/bash -e
                id=$(ec2-metadata --instance-id | cut -d ' ' -f 2)
                aws ec2 describe-tags --region ${AWS::Region} --output text --query 'Tags[0].Value' \
                  --filters Name=resource-id,Values=$id Name=key,Values=Job
          commands:
            record_job:
              command: /usr/local/bin/my-job > /etc/job

  # `--resource` names the metadata for cfn-init, and the instance itself for cfn-signal.
  Web:
    Type: AWS::EC2::Instance
    DependsOn: Shared
    CreationPolicy:
      ResourceSignal: { Timeout: PT5M }
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      IamInstanceProfile: !Ref Profile
      Tags: [{ Key: Job, Value: web }]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          /opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Shared --region ${AWS::Region}
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Web --region ${AWS::Region}

  Worker:
    Type: AWS::EC2::Instance
    DependsOn: Shared
    CreationPolicy:
      ResourceSignal: { Timeout: PT5M }
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      IamInstanceProfile: !Ref Profile
      Tags: [{ Key: Job, Value: worker }]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          /opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Shared --region ${AWS::Region}
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Worker --region ${AWS::Region}
