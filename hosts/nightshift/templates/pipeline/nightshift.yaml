# A starter that needs no model. Try `nightshift run --all`, then `nightshift what-happened`.
#
# All three agents are SCRIPTED: each is a shell line that prints a fixed reply and reads nothing.
# For real work, give each a model, and put your tests in both places that name `grep` below.
#
#   backend: ollama              backend: openai_compatible            backend: anthropic
#   model: MODEL                 model: MODEL                          model: MODEL
#   num_ctx: 16384               base_url: http://127.0.0.1:8080/v1

project:
  name: starter
  root: .
  task_file: tasks.md
  artifact_dir: .nightshift

experiment:
  label: scripted agents, no model

safety:
  # Where agents may look and patch. An empty list means the whole project.
  scoped_paths: []
  # A command stage may run these lines, and no others.
  allowed_commands:
    - grep scripted nightshift-demo/{task_id}.txt
  forbidden_commands: [git push, sudo]

agents:
  planner:
    backend: command
    system_prompt: agents/planner.md
    command: |
      echo "Scripted plan: write one line to nightshift-demo/$NIGHTSHIFT_TASK_ID.txt."
  coder:
    backend: command
    system_prompt: agents/coder.md
    command: |
      printf 'FILE: nightshift-demo/%s.txt\n---CONTENT---\nWritten by a scripted agent.\n---END---\n' "$NIGHTSHIFT_TASK_ID"
  reviewer:
    backend: command
    system_prompt: agents/reviewer.md
    command: |
      printf 'status: pass\nreason: Scripted reviewer, which passes everything.\n'

pipeline:
  # Three attempts in all. Each `on_fail` below uses up one retry.
  max_task_retries: 2
  stages:
    - {id: plan, type: agent, agent: planner}
    - {id: write, type: file_writer, agent: coder, on_fail: write}
    - {id: limits, type: patch_validator, max_files: 5, max_lines: 400, on_fail: write}
    - {id: apply, type: patch_apply, mode: apply, on_fail: write}
    - id: test
      type: command
      commands:
        - grep scripted nightshift-demo/{task_id}.txt
      on_fail: write
    # In a project with a nightward store, this sends behaviors that moved back to the coder:
    # - {id: gate, type: gate, on_fail: write}
    - {id: review, type: agent_review, agent: reviewer, on_fail: write}
    - {id: notes, type: summarize}
