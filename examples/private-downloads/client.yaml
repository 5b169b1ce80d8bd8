Description: An instance that downloads from origin.yaml's bucket with its role, and from its server with a password.

Parameters:
  Password:
    Type: String
    NoEcho: true
  Permission:
    Type: String
    Default: s3:GetObject
    Description: What the role may do to the bucket's objects.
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
        - PolicyName: download
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - Effect: Allow
                Action: !Ref Permission
                Resource: !Sub ['arn:aws:s3:::${Bucket}/*', Bucket: !ImportValue private-downloads-bucket]
  Profile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref Role]

  Client:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: { Timeout: PT10M }
    Metadata:
      # Without an entry here a download is anonymous, although the instance has a role.
      AWS::CloudFormation::Authentication:
        bucket:
          type: S3
          roleName: !Ref Role
          buckets: [!ImportValue private-downloads-bucket]
        server:
          type: basic
          username: deploy
          # Whoever may describe this resource can read the password: cfn-init has no other place for it.
          password: !Ref Password # stackyard-ignore exposed-secret
      AWS::CloudFormation::Init:
        config:
          # A source cannot name its entry: it gets the one that lists its bucket.
          sources:
            /opt/app: !Sub ['https://${Bucket}.s3.amazonaws.com/app.tar.gz', Bucket: !ImportValue private-downloads-bucket]
          files:
            /opt/app/licence.txt:
              source: !Sub ['http://${Host}/licence.txt', Host: !ImportValue private-downloads-host]
              authentication: server
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      IamInstanceProfile: !Ref Profile
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          /opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Client --region ${AWS::Region}
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Client --region ${AWS::Region}
