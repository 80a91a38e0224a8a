"""Uses the plugin's own files as Claude Code does."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from specs import assert_never_says_to_approve

from harness import NIGHTWARD, REPOSITORY

PLUGIN = REPOSITORY / "hosts" / "claude"


class Claude:
    """A session in `project`, with the plugin copied as an installation would copy it."""

    def __init__(self, project):
        self.project = project
        self.plugin = shutil.copytree(PLUGIN, project.root.parent / "plugin cache")
        self.path_without_nightward = os.pathsep.join(
            folder
            for folder in project.env["PATH"].split(os.pathsep)
            if not Path(folder, "nightward").exists()
        )
        project.env |= {
            "CLAUDE_PLUGIN_ROOT": str(self.plugin),
            "CLAUDE_PROJECT_DIR": str(project.root),
            "PATH": os.pathsep.join([os.path.dirname(NIGHTWARD), self.path_without_nightward]),
        }

    def server_command(self):
        server = json.loads((self.plugin / ".mcp.json").read_text())["mcpServers"]["nightward"]
        words = [server["command"], *server["args"]]
        return [word.replace("${CLAUDE_PLUGIN_ROOT}", str(self.plugin)) for word in words]

    def deliver(self, event, payload, tool=""):
        """Run the one hook of hooks.json that matches."""
        groups = json.loads((self.plugin / "hooks" / "hooks.json").read_text())["hooks"][event]
        ((hook,),) = [it["hooks"] for it in groups if re.fullmatch(it.get("matcher", ""), tool)]
        return subprocess.run(
            ["sh", "-c", hook["command"]],
            input=payload,
            cwd=self.project.root,
            env=self.project.env,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )

    def _fire(self, event, cwd, **fields):
        common = {"session_id": "one", "cwd": str(self.project.root / cwd), "later_field": [1]}
        payload = json.dumps(common | {"hook_event_name": event} | fields)
        result = self.deliver(event, payload, fields.get("tool_name", ""))
        assert result.returncode == 0, result.stderr
        assert len(result.stdout) <= 10_000
        assert_never_says_to_approve(result.stdout)
        return json.loads(result.stdout) if result.stdout else None

    def stop(self, message="Done.", cwd=".", **fields):
        """Why the agent is sent back, or None if it may stop."""
        said = {"last_assistant_message": message, "stop_hook_active": False}
        answer = self._fire("Stop", cwd, **said | fields)
        assert answer is None or answer["decision"] == "block"
        return answer and answer["reason"]

    def use(self, tool, cwd=".", **arguments):
        return self.use_with(tool, arguments, cwd)

    def use_with(self, tool, arguments, cwd="."):
        """Why the call is refused, or None. The hook never grants what the user has not."""
        answer = self._fire("PreToolUse", cwd, tool_name=tool, tool_input=arguments)
        if answer is None:
            return None
        decision = answer["hookSpecificOutput"]
        assert (decision["hookEventName"], decision["permissionDecision"]) == ("PreToolUse", "deny")
        return decision["permissionDecisionReason"]
