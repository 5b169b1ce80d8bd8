Description: One tagged instance that signals once it has booted.

Parameters:
  Name:
    Type: String
  Team:
    Type: String
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2

Resources:
  Server:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal: { Timeout: PT10M }
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      Tags:
        - { Key: Name, Value: !Ref Name }
        - { Key: Team, Value: !Ref Team }
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash
          echo 'This is ${Name}, of the ${Team} team.' > /etc/motd
          /opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Server --region ${AWS::Region}

Outputs:
  InstanceId:
    Value: !Ref Server
