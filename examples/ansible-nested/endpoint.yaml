# `aws cloudformation package` ignores --endpoint-url, and a CLI before 2.13 (Debian 12 has 2.9) ignores
# AWS_ENDPOINT_URL too, so it would upload to AWS. Every version reads its table of endpoints from AWS_DATA_PATH.
- name: Write a table of endpoints
  ansible.builtin.copy:
    dest: "{{ playbook_dir }}/endpoints.json"
    mode: "0644"
    content:
      version: 3
      partitions:
        - partition: aws
          dnsSuffix: amazonaws.com
          regionRegex: .*
          regions: {}
          services: {}
          defaults:
            hostname: "{{ endpoint | urlsplit('netloc') }}"
            protocols: ["{{ endpoint | urlsplit('scheme') }}"]
            signatureVersions: [v4]
  changed_when: false
  check_mode: false

- name: Have the AWS CLI read it
  ansible.builtin.set_fact:
    cli_environment: { AWS_DATA_PATH: "{{ playbook_dir }}" }
