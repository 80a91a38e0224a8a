# The gate before every push. Add it to .pre-commit-config.yaml, then run `pre-commit install`.
default_install_hook_types: [pre-commit, pre-push]
repos:
  # A local hook, because the tests need the project's own environment.
  - repo: local
    hooks:
      - id: nightward
        name: nightward
        entry: nightward gate --run
        language: system
        pass_filenames: false
        always_run: true
        stages: [pre-push]
