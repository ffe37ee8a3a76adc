"""Run reports and executions in the shapes that a test runner and n8n store."""

import json
from datetime import datetime


def result(prompt=100, completion=20, model="small", user="Ana", step="answer", **more):
    steps = {step: {"model": model, "prompt_tokens": prompt, "completion_tokens": completion}, **more}
    response = {"usage": {"prompt_tokens": prompt, "completion_tokens": completion, "by_step": steps}}
    return {"status": 200, "request": {"question": "Hi?", "user": user}, "response": response}


REFUSED = {"status": 400, "request": {"user": "Ben"}, "response": {"error": "no question"}}


def report(*results):
    return {"cases": "demo.json", "webhook": "run", "results": list(results)}


def save(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document), encoding="utf-8")
    return path


def reply(prompt=100, completion=20, model="small", text="Done."):
    """OpenAI's, to a chat completion."""
    usage = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
    return {"model": model, "choices": [{"message": {"content": text}}], "usage": usage}


class Execution:
    """Add each node's runs in order; `json` is what n8n's API returns."""

    def __init__(self, flow, number=1, started="2027-01-02T10:30:00.000Z", body=None, **extra):
        self.runs = {}
        self._clock = datetime.fromisoformat(started).timestamp() * 1000
        self.json = {
            "id": str(number),
            "mode": "webhook",
            "status": "success",
            "startedAt": started,
            "workflowId": flow.json.get("id", "w1"),
            "data": {"resultData": {"runData": self.runs}},
            "workflowData": flow.json,
            **extra,
        }
        self._last = None
        self.ran(flow.json["nodes"][0]["name"], [{"body": body or {}}])

    def ran(self, name, *outputs, after=None, output=0, **more):
        """Each output is a list of items, or how many empty ones."""
        after = after or self._last
        source = after and {
            "previousNode": after,
            "previousNodeOutput": output,
            "previousNodeRun": len(self.runs[after]) - 1,
        }
        main = [
            [{"json": item} for item in ([{}] * items if isinstance(items, int) else items)]
            for items in outputs
        ]
        self._last = name
        return self._add(name, source, data={"main": main}, **more)

    def asked(self, name, owner, prompt, completion, text="", follows=False, key="tokenUsage", model="small"):
        """One call of a chat model sub-node; `follows` when it returns a tool's result."""
        messages = "System: Help.\nHuman: Where is my order?" + ("\nAI: []\nTool: shipped" if follows else "")
        usage = {"promptTokens": prompt, "completionTokens": completion, "totalTokens": prompt + completion}
        stored = {"response": {"generations": [[{"text": text}]]}, key: usage}
        sent = {"messages": [messages], "options": {"model": model}}
        return self._add(
            name,
            {"previousNode": owner, "previousNodeRun": 0},
            data={"ai_languageModel": [[{"json": stored}]]},
            inputOverride={"ai_languageModel": [[{"json": sent}]]},
        )

    def used(self, name, owner):
        source = {"previousNode": owner, "previousNodeRun": 0}
        return self._add(name, source, data={"ai_tool": [[{"json": {"response": "shipped"}}]]})

    def _add(self, name, source, **fields):
        run = {"startTime": self._clock, "source": [source] if source else [], **fields}
        self.runs.setdefault(name, []).append(run)
        return self
