# The pipeline of nightshift.yaml, with a model on this machine.
project: {name: ledger, root: ., task_file: tasks.md, artifact_dir: .nightshift}

safety:
  scoped_paths: [ledger.py]
  protected_paths: [acceptance]
  allowed_commands:
    - python -m doctest acceptance/{task_id}.txt

agents:
  coder:
    backend: openai_compatible
    base_url: &server http://127.0.0.1:8080/v1
    model: &model local
    max_tokens: 1000
    system_prompt: agents/coder.md
  reviewer:
    backend: openai_compatible
    base_url: *server
    model: *model
    max_tokens: 300
    system_prompt: agents/reviewer.md

budget: {max_tokens: 50000, max_seconds: 1800}

pipeline:
  max_task_retries: 1
  max_prompt_chars: 10000
  stages:
    - {id: context, type: semantic_context}
    - {id: write, type: file_writer, agent: coder, on_fail: write}
    - {id: limits, type: patch_validator, max_files: 1, max_lines: 20, on_fail: write}
    - {id: apply, type: patch_apply, mode: apply, on_fail: write}
    - id: test
      type: command
      commands:
        - python -m doctest acceptance/{task_id}.txt
      on_fail: write
    - {id: gate, type: gate, on_fail: write}
    - {id: review, type: agent_review, agent: reviewer, on_fail: write}
