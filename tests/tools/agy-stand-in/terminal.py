"""The stand-in's terminal: a prompt between two rules, a footer, and dialogs that take any key."""
import json
import os
import queue
import re
import subprocess
import sys
import termios
import threading
import tty
from pathlib import Path

from agent import MODELS, STATE, Agent, Front, Interrupted, Json

KEY = re.compile(r"\x1b\[200~.*?\x1b\[201~|\x1b\[[0-9;?]*[a-zA-Z~]|.", re.S)
RULE = "─" * 60


class Terminal(Front):
    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self.agent, self.draft, self.busy = agent, "", False
        self.history = ["Antigravity CLI (stand-in)"]
        self.dialog: list[str] = []
        self.choices: queue.Queue[bool] = queue.Queue()
        self.drawing = threading.Lock()

    def draw(self) -> None:
        footer = "esc to cancel" if self.busy else "" if self.draft else "? for shortcuts"
        with self.drawing:
            bottom = [*self.dialog, "esc to cancel"] if self.dialog else [RULE, f"> {self.draft}", RULE, footer]
            print("\x1b[H\x1b[J" + "\n".join(self.history[-15:] + bottom).replace("\n", "\r\n"), end="", flush=True)

    def say(self, text: str) -> None:
        self.history.append(text)
        self.draw()

    def ask(self, step: int, name: str, args: Json) -> bool:
        self.dialog = [f"Allow {name}?", "1. Yes", "2. No"]
        self.draw()
        return self.choices.get()

    def work(self, prompt: str, model: str) -> None:
        usual, self.agent.model = self.agent.model, model
        mentioned = [Path(name) for name in re.findall(r"(?<!\\)@(\S+)", prompt)]
        try:
            self.agent.turn(prompt + "".join(path.read_text() for path in mentioned if path.is_file()), self)
        except Interrupted:
            self.history.append("⎿  Interrupted · What should Antigravity CLI do instead?")
        self.agent.model, self.busy = usual, False
        self.draw()

    def submit(self, line: str) -> None:
        self.history.append(f"> {line}")
        words = line.split(" ", 2)
        if line.startswith("!"):
            subprocess.run(line[1:], shell=True)
        elif words[0] == "/resume":  # The real one opens a list to choose from.
            self.agent.id = words[1]
        elif words == ["/model"]:
            self.dialog = ["Switch Model", *MODELS]
        elif words[0] == "/model" and len(words) == 2:
            self.save_model(words[1])
        else:
            self.agent.note_typed(line)
            self.busy = True
            self.cancelled.clear()
            turn = (words[2], words[1]) if words[0] == "/model" else (line, self.agent.model)
            threading.Thread(target=self.work, args=turn, daemon=True).start()

    def save_model(self, model: str) -> None:
        self.agent.model = model
        STATE.mkdir(parents=True, exist_ok=True)
        (STATE / "settings.json").write_text(json.dumps({"model": model}))

    def press(self, key: str) -> None:
        if self.dialog:
            if key in ("\r", "1", "2", "\x1b"):
                self.dialog = []
                if self.busy:
                    self.choices.put(key in ("\r", "1"))
                elif key != "\x1b":
                    self.save_model(MODELS[-1])
        elif key == "\x1b":
            self.cancelled.set()
        elif key == "\r":
            line, self.draft = self.draft.strip(), ""
            threading.Thread(target=self.submit_when_free, args=(line,), daemon=True).start()
        elif key.startswith("\x1b[200~"):
            self.draft += key[6:-6].replace("\r", "\n")
        elif key.isprintable():
            self.draft += key

    def submit_when_free(self, line: str) -> None:
        while self.busy:
            threading.Event().wait(0.05)
        self.submit(line)
        self.draw()

    def serve(self, first_prompt: str | None) -> None:
        before = termios.tcgetattr(0)
        tty.setraw(0)
        print("\x1b[?2004h", end="")
        if first_prompt:
            self.submit(first_prompt)
        self.draw()
        unread = b""
        while (chunk := os.read(0, 1 << 16)) and b"\x04" not in chunk:
            unread += chunk
            if unread.count(b"\x1b[200~") == unread.count(b"\x1b[201~"):
                for key in KEY.findall(unread.decode()):
                    self.press(key)
                unread = b""
                self.draw()
        termios.tcsetattr(0, termios.TCSANOW, before)
        sys.stdout.write("\x1b[?2004l\n")
