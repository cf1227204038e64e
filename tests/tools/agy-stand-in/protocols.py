"""The stand-in with no terminal: stream-json, and ACP."""
import json
import queue
import sys
import threading

from agent import MODELS, Agent, Front, Interrupted, Json, Refused, rule_for


def emit(message: Json) -> None:
    sys.stdout.write(json.dumps(message) + "\n")
    sys.stdout.flush()


class StreamJson(Front):
    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self.agent = agent

    def update(self, **step: object) -> None:
        emit({"event": "step_update", "step_update": {"conversation_id": self.agent.id, **step}})

    def say(self, text: str) -> None:
        self.update(step_index=len(self.agent.steps()) - 1, state="DONE", step_type="agent_response", text_delta=text)

    def tool(self, step: int, name: str, args: Json, output: str | None = None, failed: bool = False) -> None:
        ending = {} if output is None else {"error": {"message": output}} if failed else {"output": output}
        state = "ACTIVE" if output is None else "ERROR" if failed else "DONE"
        abridged = {key: value for key, value in args.items() if key in ("CommandLine", "Path")}
        self.update(step_index=step, state=state, step_type="tool", tool_info={"name": name, "parameters": abridged, **ending})

    def ask(self, step: int, name: str, args: Json) -> bool:
        error = f"permission check failed: user denied permission for {rule_for(name, args)}"
        self.agent.add("MODEL", "GENERIC", error, status="ERROR")
        self.tool(step, name, args, error, True)
        raise Refused

    def serve(self) -> None:
        emit({"event": "init", "conversation_id": self.agent.id, "init": {"model": self.agent.model}})
        for line in sys.stdin:
            result: Json = {"conversation_id": self.agent.id, "status": "SUCCESS"}
            try:
                self.agent.turn(json.loads(line)["message"]["content"], self)
            except Refused:
                result["denied_actions"] = [{"action": "command", "display_name": "RunCommand"}]
            emit({"event": "result", "result": result | {"usage": {"input_tokens": 100, "output_tokens": 10}}})


class Acp(Front):
    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self.agent = agent
        self.responses: queue.Queue[Json] = queue.Queue()

    def send(self, method: str, params: Json, **more: object) -> None:
        emit({"jsonrpc": "2.0", "method": method, "params": {"sessionId": self.agent.id, **params}, **more})

    def say(self, text: str) -> None:
        self.send("session/update", {"update": {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}})

    @staticmethod
    def describe(step: int, name: str, args: Json) -> Json:
        call = {"toolCallId": f"step-{step}", "title": args.get("CommandLine", name), "rawInput": args}
        if name == "write_file":
            return call | {"kind": "edit", "content": [{"type": "diff", "path": args["Path"], "newText": args["Content"]}]}
        return call | {"kind": "execute"}

    def tool(self, step: int, name: str, args: Json, output: str | None = None, failed: bool = False) -> None:
        kind, status = ("tool_call", "pending") if output is None else ("tool_call_update", "failed" if failed else "completed")
        self.send("session/update", {"update": self.describe(step, name, args) | {"sessionUpdate": kind, "status": status}})

    def ask(self, step: int, name: str, args: Json) -> bool:
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
        self.send("session/request_permission", {"toolCall": self.describe(step, name, args), "options": options}, id=step)
        outcome = self.responses.get()["result"]["outcome"]
        if outcome["outcome"] == "cancelled":
            raise Interrupted
        return outcome["optionId"] != "reject_once"

    def prompt(self, request: Json) -> None:
        self.cancelled.clear()
        reason, usage = "end_turn", {"inputTokens": 100, "outputTokens": 10}
        try:
            self.agent.turn("\n".join(block["text"] for block in request["params"]["prompt"]), self)
        except Interrupted:
            reason = "cancelled"
        emit({"jsonrpc": "2.0", "id": request["id"], "result": {"stopReason": reason, "usage": usage}})

    def result(self, method: str, params: Json) -> Json:
        agent = self.agent
        agent.id, agent.mode = params.get("sessionId", agent.id), params.get("modeId", agent.mode)
        agent.model = params.get("modelId", agent.model)
        if method == "initialize":
            return {"protocolVersion": 1, "agentCapabilities": {"sessionCapabilities": {"resume": {}}}}
        modes = [{"id": mode, "name": mode} for mode in ("default", "accept-edits", "plan")]
        models = [{"modelId": model, "name": model} for model in MODELS]
        return {"sessionId": agent.id, "modes": {"currentModeId": agent.mode, "availableModes": modes},
                "models": {"currentModelId": agent.model, "availableModels": models}}

    def serve(self) -> None:
        for message in map(json.loads, sys.stdin):
            method = message.get("method")
            if method is None:
                self.responses.put(message)
            elif method == "session/cancel":
                self.cancelled.set()
            elif method == "session/prompt":
                threading.Thread(target=self.prompt, args=(message,), daemon=True).start()
            else:
                emit({"jsonrpc": "2.0", "id": message["id"], "result": self.result(method, message["params"])})
