Description: The helper scripts on a private cloud, which has its own region, image ids and endpoint.

Parameters:
  Endpoint:
    Type: String
    Default: https://cloudformation.cloud.example
    Description: The cloud's CloudFormation service.

Mappings:
  Images:
    eucalyptus: { Id: emi-5c1e0a7d }

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      RoleName: web-server
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - { Effect: Allow, Principal: { Service: ec2.amazonaws.com }, Action: sts:AssumeRole }
      Policies:
        - PolicyName: read-metadata
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - { Effect: Allow, Action: cloudformation:DescribeStackResource, Resource: !Ref AWS::StackId }
  Profile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref Role]

  WebServer:
    Type: AWS::EC2::Instance
    Metadata:
      Site:
        Greeting: !Sub Hello from ${AWS::Region}
    Properties:
      ImageId: !FindInMap [Images, !Ref AWS::Region, Id]
      IamInstanceProfile: !Ref Profile
      UserData:
        # The helpers never look for a role or an endpoint by themselves: both must be named.
        Fn::Base64: !Sub |
          #!/bin/bash
          greeting=$(cfn-get-metadata --stack ${AWS::StackName} --resource WebServer --region ${AWS::Region} \
            --role ${Role} --url ${Endpoint} --key Site.Greeting)
          cfn-signal -e $? --id greeting --data "$greeting" '${Handle}'

  Handle:
    Type: AWS::CloudFormation::WaitConditionHandle
  Ready:
    Type: AWS::CloudFormation::WaitCondition
    DependsOn: WebServer
    Properties:
      Handle: !Ref Handle
      Timeout: '300'

Outputs:
  Data:
    Description: The data of each signal, by its id.
    Value: !GetAtt Ready.Data
