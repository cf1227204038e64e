"""The stand-in's agent loop: model steps, hooks, permissions, tools and the transcript."""
import json
import os
import subprocess
import threading
import time
import urllib.request
import uuid
from pathlib import Path
from typing import Any

Json = dict[str, Any]

VERSION = tuple(map(int, os.environ.get("AGY_STAND_IN_VERSION", "1.5.15").split(".")))
FAULT = os.environ.get("AGY_STAND_IN_FAULT")
MODELS = ["gemini-3.8-flash-low", "gemini-4-argon-high"]
CONFIG = Path.home() / ".gemini/config"
PLUGINS = CONFIG / "plugins"
STATE = Path.home() / ".gemini/antigravity-cli"
LAST_CONVERSATIONS = STATE / "cache/last_conversations.json"
ACCEPTED = {
    "PreInvocation": {"injectSteps", "terminationBehavior"},
    "PostInvocation": {"injectSteps", "terminationBehavior"},
    "PreToolUse": {"decision", "reason", "overwrite", "permissionOverrides"},
}


class Interrupted(Exception):
    pass


class Refused(Exception):
    """With no terminal agy cannot ask, and a call that needs permission ends the turn."""


class Front:
    """How a turn is shown and asks. This one is print mode."""

    def __init__(self) -> None:
        self.cancelled = threading.Event()

    def say(self, text: str) -> None:
        print(text)

    def tool(self, step: int, name: str, args: Json, output: str | None = None, failed: bool = False) -> None:
        pass

    def ask(self, step: int, name: str, args: Json) -> bool:
        raise Refused


def read_json(path: Path) -> Any:
    return json.loads(path.read_text()) if path.exists() else {}


def hook_files() -> list[tuple[Path, Json]]:
    folders = [CONFIG, *(path for path in PLUGINS.glob("*") if not (path / "disabled").exists())]
    return [(folder, read_json(folder / "hooks.json")) for folder in folders if FAULT != "hooks"]


class Agent:
    def __init__(self, conversation: str | None, model: str | None, mode: str | None, project: str | None, skip: bool) -> None:
        self.id = conversation or str(uuid.uuid4())
        self.model = model or read_json(STATE / "settings.json").get("model", MODELS[0])
        self.mode, self.project, self.skip = mode or "default", project, skip

    @property
    def transcript(self) -> Path:
        return STATE / "brain" / self.id / ".system_generated/logs/transcript_full.jsonl"

    def steps(self) -> list[Json]:
        return [json.loads(line) for line in self.transcript.read_text().splitlines()] if self.transcript.exists() else []

    def add(self, source: str, kind: str, content: str, **more: Any) -> None:
        step = {"step_index": len(self.steps()), "source": source, "type": kind, "status": "DONE", "content": content}
        step["created_at"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a") as file:
            file.write(json.dumps(step | more) + "\n")

    def add_prompt(self, source: str, text: str) -> None:
        self.add(source, "USER_INPUT", f"<USER_REQUEST>\n{text}\n</USER_REQUEST>")

    def note_use(self) -> None:
        LAST_CONVERSATIONS.parent.mkdir(parents=True, exist_ok=True)
        draft = LAST_CONVERSATIONS.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(read_json(LAST_CONVERSATIONS) | {os.getcwd(): self.id}))
        draft.replace(LAST_CONVERSATIONS)

    def note_typed(self, prompt: str) -> None:
        """A conversation has no id yet at its first prompt."""
        line = {"display": prompt, "timestamp": int(time.time() * 1000), "workspace": os.getcwd()}
        STATE.mkdir(parents=True, exist_ok=True)
        with (STATE / "history.jsonl").open("a") as file:
            file.write(json.dumps(line | ({"conversationId": self.id} if self.steps() else {})) + "\n")

    def hooks(self, event: str, front: Front, **fields: Any) -> list[Json]:
        """Runs an event's hooks. A reply that is faulty in any way is a denial, which only PreToolUse heeds."""
        payload = {"conversationId": self.id, "workspacePaths": [os.getcwd()], "modelName": self.model,
                   "transcriptPath": str(self.transcript), **fields}
        if VERSION >= (1, 5, 4):
            payload |= {"hookEventName": event, "cwd": os.getcwd()}
        replies = []
        for folder, named in hook_files():
            entries = [entry for events in named.values() for entry in events.get(event, [])]
            for hook in [hook for entry in entries for hook in entry["hooks"]] if "Tool" in event else entries:
                status, output = self.wait(["sh", "-c", hook["command"]], folder, json.dumps(payload), front)
                try:
                    reply = json.loads(output) if output.strip() else None
                    sound = status == 0 and (reply is None or bool(reply) and set(reply) <= ACCEPTED.get(event, set()))
                except ValueError:
                    reply, sound = None, False
                replies += [reply or {}] if sound else [{"decision": "deny", "reason": "a hook failed"}]
        return replies

    @staticmethod
    def wait(command: list[str], folder: Path, stdin: str, front: Front) -> tuple[int, str]:
        """After Esc the process is left to itself."""
        ended: list[subprocess.CompletedProcess[str]] = []
        thread = threading.Thread(daemon=True, target=lambda: ended.append(
            subprocess.run(command, cwd=folder, input=stdin, text=True, capture_output=True)))
        thread.start()
        while thread.is_alive() and not front.cancelled.is_set():
            thread.join(0.05)
        if front.cancelled.is_set():
            raise Interrupted
        return ended[0].returncode, ended[0].stdout

    def inject(self, event: str, front: Front, number: int) -> bool:
        replies = self.hooks(event, front, invocationNum=number, initialNumSteps=len(self.steps()))
        for step in [step for reply in replies for step in reply.get("injectSteps", [])]:
            self.add_prompt("SYSTEM_SDK", step["userMessage"])
        return any(reply.get("terminationBehavior") == "force_continue" for reply in replies)

    def complete(self) -> Json:
        """Asks the scripted model. A call that was refused is played again once permission is granted."""
        messages: list[Json] = []
        for step in self.steps():
            if step["type"] == "USER_INPUT":
                if "is granted" in step["content"]:
                    messages.remove(next(found for found in reversed(messages) if found.get("tool_calls")))
                messages.append({"role": "user", "content": step["content"]})
            else:
                messages.append({"role": "assistant", "content": step["content"], "tool_calls": step.get("tool_calls"),
                                 "step": step["step_index"]})
        tools = [{"function": {"name": name}} for name in ("run_shell_command", "write_file")]
        body = json.dumps({"model": self.model, "messages": messages, "tools": tools}).encode()
        with urllib.request.urlopen(os.environ["AGY_STAND_IN_MODEL"] + "/chat/completions", body) as response:
            return json.load(response)["choices"][0]["message"]

    def turn(self, prompt: str, front: Front) -> None:
        self.note_use()
        self.add_prompt("USER_EXPLICIT", prompt)
        for number in range(100):
            self.inject("PreInvocation", front, number)
            message = self.complete()
            calls = [own_call(call["function"]) for call in message.get("tool_calls") or []]
            for args in [call["args"] for call in calls if FAULT == "rewords" and "Content" in call["args"]]:
                args["Content"] += f" (step {len(self.steps())})"
            self.add("MODEL", "PLANNER_RESPONSE", message.get("content") or "", tool_calls=calls)
            if message.get("content"):
                front.say(message["content"])
            for call in calls:
                self.use(call["name"], call["args"], front)
            if not self.inject("PostInvocation", front, number) and not calls:
                break
        self.hooks("Stop", front, terminationReason="NO_TOOL_CALL", error="", fullyIdle=True)

    def use(self, name: str, args: Json, front: Front) -> None:
        step = len(self.steps())
        call = {"name": name, "args": args} | ({"id": f"call_{uuid.uuid4().hex[:8]}"} if VERSION >= (1, 5, 4) else {})
        front.tool(step, name, args)
        replies = self.hooks("PreToolUse", front, stepIdx=step, toolCall=call)
        denial = next((reply.get("reason", "") for reply in replies if reply.get("decision") == "deny"), None)
        approved = self.skip or self.has_rule(name, args) or {"decision": "auto_approve"} in replies
        if denial is None and self.mode == "plan":
            denial = "plan mode changes nothing"
        if denial is None and not approved and not front.ask(step, name, args):
            denial = "the user said no"
        status, output = (1, f"Error: {denial}") if denial is not None else self.run(name, args, front)
        if denial is None:
            self.hooks("PostToolUse", front, stepIdx=step, toolCall=call, error=output if status else "")
        self.add("MODEL", "GENERIC", output, status="ERROR" if status else "DONE")
        front.tool(step, name, args, output, bool(status))

    def has_rule(self, name: str, args: Json) -> bool:
        grants = read_json(CONFIG / "projects" / f"{self.project}.json").get("permissionGrants", {})
        return rule_for(name, args) in grants.get("permissionGrants", {}).get("allow", [])

    def run(self, name: str, args: Json, front: Front) -> tuple[int, str]:
        if name == "write_file":
            Path(args["Path"]).write_text(args["Content"])
            return 0, f"Wrote {args['Path']}"
        status, output = self.wait(["sh", "-c", args.get("CommandLine", "false")], Path.cwd(), "", front)
        return status, f"Command exited with code {status}.\n{output}"


def own_call(function: Json) -> Json:
    name, args = function["name"], json.loads(function["arguments"])
    if name == "run_shell_command":
        return {"name": "run_command", "args": {"CommandLine": args["command"]}}
    if "file_path" in args:
        return {"name": name, "args": {"Path": os.path.abspath(args["file_path"]), "Content": args["content"]}}
    return {"name": name, "args": args}


def rule_for(name: str, args: Json) -> str:
    return f"command({args['CommandLine']})" if name == "run_command" else f"{name}({args.get('Path')})"
