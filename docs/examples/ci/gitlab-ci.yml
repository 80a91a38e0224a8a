# The gate on every merge request, with each change in its test report. Add it to .gitlab-ci.yml.
nightward:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    # It names the wheel of nightward-gate by URL and hash.
    - pip install -r requirements.txt
  script:
    # The target's tip, not the fork point, has the signers who count today.
    - git fetch --no-tags origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - base=$(git rev-parse FETCH_HEAD)
    - nightward gate --run --base "$base" || code=$?
    - nightward status --format junit > junit-nightward.xml
    - exit "${code:-0}"
  artifacts:
    when: always
    reports:
      junit: junit-nightward.xml
