# A starter that needs no model. In a git repository, commit these files, then try
# `nightshift run --features feature_list.json`. The work lands on a branch of its own.
#
# The builder and the evaluator are SCRIPTED: fixed shell lines that can do only the two sample features.

feature_loop:
  features: feature_list.json
  prompt: PROMPT_build.md

  # For real work: `codex`, `claude`, or any command that reads a prompt and edits files.
  builder: |
    mkdir -p nightshift-demo && echo "Written by a scripted builder." > "nightshift-demo/$NIGHTSHIFT_TASK_ID.txt"

  # For real work: your build and your tests. Each must exit 0.
  check:
    - grep -r scripted nightshift-demo

  # For real work: `anthropic:MODEL`, `openai:MODEL@URL` or `ollama:MODEL`.
  # This one answers only for the scripted builder's work, and with no answer nothing passes.
  evaluator: |-
    command:sh -c 'grep "Written by a scripted builder" > /dev/null && echo "$0"'
    '{"scores": {"completeness": 8, "visual_quality": 8, "no_placeholders": 8}, "summary": "Scripted evaluator: fixed scores.", "feedback": []}'

  threshold: 7
  max_attempts: 3

# The night ends when a limit is reached.
budget:
  max_seconds: 28800
  # max_tokens: 5000000
  # max_cost_usd: 20
