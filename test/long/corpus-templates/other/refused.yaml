Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      Path: /no-slash
      AssumeRolePolicyDocument:
        Statement: [{ Effect: Allow, Action: 'sts:AssumeRole', Principal: { Service: ec2.amazonaws.com } }]
