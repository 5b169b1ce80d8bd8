Description: Two instances from one child template, each with tags of its own.

Resources:
  Frontend:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: instance.yaml
      Parameters: { Name: frontend, Team: web }

  Backend:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: instance.yaml
      Parameters: { Name: backend, Team: data }

Outputs:
  FrontendId:
    Value: !GetAtt Frontend.Outputs.InstanceId
  BackendId:
    Value: !GetAtt Backend.Outputs.InstanceId
