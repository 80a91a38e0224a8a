# Every agent here is scripted: it prints a fixed reply. local.yaml has a model in their place.
project: {name: ledger, root: ., task_file: tasks.md, artifact_dir: .nightshift}

safety:
  scoped_paths: [ledger.py]
  protected_paths: [acceptance]
  allowed_commands:
    - python -m doctest acceptance/{task_id}.txt

agents:
  planner:
    backend: command
    command: echo "Scripted plan. Add a comma to the format in money()."
    system_prompt: agents/planner.md
  coder:
    backend: command
    command: cat scripted/attempt-$NIGHTSHIFT_ATTEMPT.md
    system_prompt: agents/coder.md
  reviewer:
    backend: command
    command: |
      printf 'status: pass\nreason: Scripted reviewer, which passes everything.\n'
    system_prompt: agents/reviewer.md

pipeline:
  max_task_retries: 1
  stages:
    - {id: context, type: semantic_context}
    - {id: plan, type: agent, agent: planner}
    - {id: write, type: code_writer, agent: coder, on_fail: write}
    - {id: limits, type: patch_validator, max_files: 1, max_lines: 20, on_fail: write}
    - {id: apply, type: patch_apply, mode: apply, on_fail: write}
    - id: test
      type: command
      commands:
        - python -m doctest acceptance/{task_id}.txt
      on_fail: write
    - {id: gate, type: gate, on_fail: write}
    - {id: review, type: agent_review, agent: reviewer, on_fail: write}
