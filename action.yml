name: Stackyard
description: Deploys CloudFormation templates on the runner and checks them. Stackyard must be among the project's npm packages.

inputs:
  templates:
    description: Templates, or folders of them, one on each line
    required: true
  from:
    description: A commit, branch or tag to deploy first, and then update to the working copy
    default: ""
  options:
    description: More options of `stackyard test`, one on each line, such as --no-boot or --region=eu-west-1
    default: ""
  egress:
    description: What guests reach, which is open, packages or none
    default: packages
  artifact:
    description: The name of the artifact with the reports and logs, which must differ between the jobs of a run
    default: stackyard-results

outputs:
  summary:
    description: The path of the summary in Markdown, for a comment on the pull request
    value: ${{ steps.test.outputs.summary }}

runs:
  using: composite
  steps:
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/stackyard-cache
        key: stackyard-${{ runner.arch }}-${{ inputs.artifact }}-${{ hashFiles('package-lock.json') }}

    - name: Load the cached images
      shell: bash
      run: |
        archive=$RUNNER_TEMP/stackyard-cache/images.tar
        [ ! -f "$archive" ] || docker load -i "$archive"

    # Inputs reach the script as variables, so that the shell never reads them as code.
    - name: Test the templates
      id: test
      shell: bash
      env:
        TEMPLATES: ${{ inputs.templates }}
        FROM: ${{ inputs.from }}
        OPTIONS: ${{ inputs.options }}
        STACKYARD_EGRESS: ${{ inputs.egress }}
      run: |
        export STACKYARD_CACHE=$RUNNER_TEMP/stackyard-cache
        results=$RUNNER_TEMP/stackyard-results
        rm -rf "$results"
        lines() { sed -E 's/^\s+|\s+$//g; /^$/d' <<<"$1"; }
        mapfile -t templates < <(lines "$TEMPLATES")
        mapfile -t options < <(lines "$OPTIONS")
        from=$(lines "$FROM")
        if [ -n "$from" ]; then
          # A checkout has only one commit, unless it was told otherwise.
          if ! git rev-parse --quiet --verify --end-of-options "$from^{commit}" >/dev/null; then
            git fetch --quiet --no-tags --depth=1 -- origin "$from"
            from=$(git rev-parse --short FETCH_HEAD)
          fi
          options+=("--from=$from")
        fi
        echo "summary=$results/summary.md" >>"$GITHUB_OUTPUT"
        # The runner would obey a workflow command that a template or a guest printed.
        token=$(node -p 'crypto.randomUUID()')
        echo "::stop-commands::$token"
        status=0
        npx --no -- stackyard test "${options[@]}" --output "$results" -- "${templates[@]}" 2>&1 || status=$?
        echo "::$token::"
        [ ! -f "$results/summary.md" ] || cat "$results/summary.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"

    - name: Save the images for the cache
      shell: bash
      run: |
        archive=$RUNNER_TEMP/stackyard-cache/images.tar
        mkdir -p "${archive%/*}"
        [ -f "$archive" ] || docker images --format '{{.Repository}}:{{.Tag}}' 'localhost/stackyard/*' |
          xargs -r docker save -o "$archive"

    - uses: actions/upload-artifact@v4
      if: always()
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/stackyard-results
