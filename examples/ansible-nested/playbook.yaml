- name: Deploy a network with a subnet in each of two zones
  hosts: localhost
  gather_facts: false

  vars:
    state: present
    stack: ansible-nested
    region: eu-west-2
    environment_name: development
    bucket: "{{ stack }}-{{ caller.account }}-{{ region }}"
    # When this is empty, the playbook runs against AWS.
    endpoint: "{{ lookup('env', 'AWS_ENDPOINT_URL') }}"

  environment: "{{ cli_environment | default({}) }}"

  module_defaults:
    group/aws:
      region: "{{ region }}"
      endpoint_url: "{{ endpoint or omit }}"

  tasks:
    - name: Point the AWS CLI at the endpoint
      when: endpoint | length > 0
      ansible.builtin.import_tasks: endpoint.yaml

    - name: Find the account
      amazon.aws.aws_caller_info:
      register: caller

    - name: Deploy
      when: state == 'present'
      block:
        - name: List the availability zones
          ansible.builtin.command: >-
            aws ec2 describe-availability-zones --region {{ region }}
            --query 'AvailabilityZones[*].ZoneName' --output text
          register: zones
          changed_when: false
          check_mode: false

        # Check mode makes a change set, which needs the child templates uploaded too.
        - name: Make a bucket for the child templates
          amazon.aws.s3_bucket:
            name: "{{ bucket }}"
          check_mode: false

        - name: Upload the child templates
          ansible.builtin.command:
            chdir: "{{ playbook_dir }}"
            cmd: >-
              aws cloudformation package --region {{ region }} --use-json --s3-bucket {{ bucket }}
              --template-file templates/root.yaml --output-template-file packaged.json
          changed_when: false
          check_mode: false

        - name: Deploy the stack
          amazon.aws.cloudformation:
            stack_name: "{{ stack }}"
            template: "{{ playbook_dir }}/packaged.json"
            template_parameters:
              Zones: "{{ zones.stdout.split() | join(',') }}"
              EnvironmentName: "{{ environment_name }}"
          register: deployed

        - name: Show the outputs
          when: deployed.stack_outputs is defined
          ansible.builtin.debug:
            var: deployed.stack_outputs

    - name: Remove
      when: state == 'absent'
      block:
        - name: Delete the stack
          amazon.aws.cloudformation:
            stack_name: "{{ stack }}"
            state: absent

        - name: Delete the bucket
          amazon.aws.s3_bucket:
            name: "{{ bucket }}"
            state: absent
            force: true
