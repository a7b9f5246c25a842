"""A visitor without a browser: it sends the requests that the page's script would."""

import json
from uuid import uuid4

import httpx

from jspace_explorer.explorer.readouts.examples import BRIEF
from jspace_explorer.explorer.readouts.schema import assemble


class Client:
    def __init__(self, url):
        self.http, self.key = httpx.Client(base_url=url + "gradio_api/", timeout=300), uuid4().hex
        config = httpx.get(url + "config").json()
        self.props = {component["id"]: component["props"] for component in config["components"]}
        self.events = {event["api_name"]: event for event in config["dependencies"]}
        self.page = next(id_ for id_, props in self.props.items() if props.get("server_fns") == ["answer"])

    def ask(self, action, **params):
        request = {"action": action, "params": params, "visitor": self.key}
        body = {"component_id": self.page, "fn_name": "answer", "data": request, "session_hash": self.key}
        return json.loads(self.http.post("component_server", json=body).raise_for_status().json())

    def event(self, name, data, event_data=None):
        """The queue's last message about it."""
        body = {"fn_index": self.events[name]["id"], "data": data, "event_data": event_data, "session_hash": self.key}
        self.http.post("queue/join", json=body).raise_for_status()
        with self.http.stream("GET", "queue/data", params={"session_hash": self.key}) as stream:
            messages = [json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:")]
        return next(message for message in messages if message["msg"] == "process_completed")

    def post(self, action, **options):
        """One of the requests of the form for a visitor's own file."""
        reply = self.http.post(
            self.http.base_url.join(f"../jspace/file/{action}"), headers={"X-Visitor": self.key}, **options
        )
        return reply.raise_for_status().json()

    def send(self, name, content):
        return self.post("send", params={"name": name}, content=content)

    def upload(self, name, content):
        """A CSV with the columns is_wrong and risk."""
        opened = self.post("open", json=self.send(name, content)["chosen"] | {"meaning": ["wrong"]})
        assert opened["opened"], opened

    def n_uploaded(self):
        return len(self.ask("parts", study="upload", bulk="outcomes")[0])

    def call(self, request):
        """The readout, or what there is of it, that a call to the model adds up to."""
        done = self.event("call_model", [], {"ticket": uuid4().hex, "call": json.dumps({"request": request})})
        return assemble(map(json.loads, done["output"]["data"][0].splitlines()[1:-1]))

    def run_prompt(self, prompt, n_new):
        readout = self.call({"prompt": {"text": prompt, "system": BRIEF}, "max_new_tokens": n_new})
        assert "error" not in readout, readout["error"]
        return readout
